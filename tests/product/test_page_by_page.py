"""Which pages are tests under pytest, and what each of them answers for."""

from contextlib import ExitStack, closing

import pytest

from tests.support.site import Api, block, codes
from truegreen.api import check_docs, load_config
from truegreen.api.page_by_page import PageByPage

GOOD = block("curl $BASE/ok # -> 200")
PAGES = {
    "broken.md": block("curl $BASE/ok", options="nonsense"),
    "links.md": "# A\n[a](#a)\n",
    "note.md": "```sh\ncurl $BASE/ok # -> 200\n```\n",
    "prose.md": "Words.\n",
    "recipe.md": GOOD,
    "route.md": "`GET /ok`\n",
    "site.md": "---\ntitle: A\n---\n[a](/generated/)\n",
    "skipped.md": block("curl $BASE/ok", options='skip="later"'),
    "value.md": "1 <!-- doccheck default=m:A -->\n",
}
ROW = "claims: [{id: A-1, doc: %s, board: pending, probe: /gone, expect: 200}]"


@pytest.fixture
def api():
    with Api() as server:
        yield server


@pytest.fixture
def docs(project):
    with ExitStack() as stack:

        def collect(settings=""):
            project.write("truegreen.toml", f"[docs]\n{settings}\n")
            return stack.enter_context(closing(PageByPage(load_config(project.root))))

        yield collect


@pytest.mark.parametrize(
    ("settings", "tests"),
    [
        ("", "broken links recipe route value"),
        ('only = ["recipes"]\nopenapi = "/spec"', "broken recipe"),
        ('only = ["recipes"]\nsetup = ["recipe.md"]', "broken"),
        ('only = ["anchors"]', "links"),
        ('only = ["defaults"]', "value"),
        ('only = ["counts"]', "value"),
        ('only = ["routes"]\nopenapi = "/spec"', "route"),
    ],
)
def test_a_page_is_a_test_if_it_has_a_claim_of_a_chosen_kind(project, docs, settings, tests):
    for name, text in PAGES.items():
        project.write(name, text)
    collected = docs(settings)
    assert collected.pages == [f"{name}.md" for name in tests.split()]
    assert not collected.lacks_recipes


@pytest.mark.parametrize(
    ("settings", "fragment"), [("", "install--run"), ('slugs = "mkdocs"', "install-run")]
)
def test_a_link_that_holds_by_the_configured_slugs_makes_a_test(project, docs, settings, fragment):
    text = f'---\ntitle: A\n---\n# Install & run\n[a](#{fragment})\n\n--8<-- "more.txt"\n'
    project.write("a.md", text)
    assert docs(settings).pages == ["a.md"]


def test_the_lack_of_recipes_is_unmeasured(project, docs):
    project.write("links.md", PAGES["links.md"])
    collected = docs()
    assert (collected.lacks_recipes, collected.check(None).verdict) == (True, "unmeasured")


def test_the_setup_runs_once_on_the_server_that_a_fixture_names(project, docs, api):
    project.write("login.md", block("curl $BASE/login # -> 404"))
    project.write("a.md", GOOD)
    project.write("b.md", GOOD)
    collected = docs('setup = ["login.md"]\napp = "missing:app"')
    assert [collected.check(page, api.url).verdict for page in collected.pages] == ["green"] * 2
    assert api.targets() == ["GET /login", "GET /ok", "GET /ok"]


@pytest.mark.parametrize(
    ("doc", "expected"),
    [
        ("docs/b.md", [[], ["ledger-mismatch"]]),
        ("docs/deleted.md", [["ledger-mismatch"], []]),
        ("docs/login.md", [["ledger-mismatch"], []]),
        ("elsewhere/deleted.md", [[], []]),
    ],
)
def test_a_row_is_judged_by_its_page_or_else_by_the_first(project, docs, api, doc, expected):
    for name in ("a", "b", "login"):
        project.write(f"docs/{name}.md", GOOD)
    project.write("docs/claims.yaml", ROW % doc)
    collected = docs('paths = ["docs"]\nsetup = ["docs/login.md"]')
    assert [codes(collected.check(page, api.url)) for page in collected.pages] == expected


@pytest.mark.parametrize("claims", [block("curl $BASE/gone # -> 200"), "[b](#gone)\n"])
def test_a_setup_pages_rows_are_judged_where_their_claims_are(project, docs, api, claims):
    project.write("a.md", GOOD)
    project.write("login.md", PAGES["links.md"] + "\n" + GOOD + claims)
    docs('setup = ["login.md"]')
    config = load_config(project.root)
    assert check_docs(config, url=api.url, baseline="A-1").verdict == "done"
    assert codes(check_docs(config, url=api.url, paths=["a.md"])) == []
    collected = docs('setup = ["login.md"]')
    assert [codes(collected.check(page, api.url)) for page in collected.pages] == [[], []]


@pytest.mark.parametrize("only", ['["anchors"]', '["recipes", "anchors"]'])
def test_a_row_for_a_link_that_a_setup_page_has_lost_is_stale(project, docs, api, only):
    project.write("a.md", PAGES["links.md"] + "\n" + GOOD)
    project.write("login.md", GOOD + "[b](#gone)\n")
    check_docs(load_config(project.root), url=api.url, baseline="A-1")
    project.write("login.md", GOOD)
    collected = docs(f'setup = ["login.md"]\nonly = {only}')
    assert codes(collected.check("a.md", api.url)) == ["ledger-stale"]
