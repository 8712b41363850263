import os

import pytest

GUIDE = """
# Getting started

## Install & run
## Options
## Options
## The `--all` flag, *really*
## Größe हिन्दी
## Custom {#own-id}

Setext
------

<a name="by-name"></a> <span id='by-id'></span> <b id=camelCase></b>

```
# Only code
```

<!-- <a id="commented"></a> -->
"""
BROKEN = [("fail", "broken-anchor", 3)]


@pytest.fixture(autouse=True)
def _files(project):
    project.write("docs/guide.md", GUIDE)
    project.write("docs/my file.md", "# Spaced\n")
    project.write("docs/api/README.md", "# Overview\n")
    project.write("docs/page.html", '<h2 id="part">Part</h2>')
    project.write("src/main.go", "one\ntwo\nthree\n")
    project.write("logo.png", b"\x89PNG\0")


def link(project, destination, page="README.md"):
    project.write(page, f"# Title\n\nSee [this]({destination}).\n")


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("docs/guide.md", "docs/gide.md"),
        ("./docs/../docs/guide.md", "docs/Guide.md"),
        ("/docs/guide.md", "/docs/gone.md"),
        ("/src/main.go", "/src/gone.go"),
        ("/src", "/src#gone"),
        ("#title", "#titles"),
        ("#top", "#bottom"),
        ("#title:~:text=See", "#gone:~:text=See"),
        ("docs/guide.md#install--run", "docs/guide.md#install-run"),
        ("docs/guide.md#options-1", "docs/guide.md#options-2"),
        ("docs/guide.md#the---all-flag-really", "docs/guide.md#the-all-flag-really"),
        ("docs/guide.md#größe-हिन्दी", "docs/guide.md#grosse"),
        ("docs/guide.md#own-id", "docs/guide.md#custom"),
        ("docs/guide.md#setext", "docs/guide.md#only-code"),
        ("docs/guide.md#by-name", "docs/guide.md#commented"),
        ("docs/guide.md#by-id", "docs/guide.md#by"),
        ("docs/guide.md#Options", "docs/guide.md#Option"),
        ("docs/guide.md#user-content-options", "docs/guide.md#user-content-gone"),
        ("docs/guide.md?plain=1#L2", "docs/guide.md?plain=1#L200"),
        ("docs/guide#options", "docs/guide#gone"),
        ("docs/my%20file.md#spaced", "docs/my%20files.md"),
        ("<docs/my file.md>", "<docs/my files.md>"),
        ("docs/api/", "docs/apis/"),
        ("docs/api#overview", "docs/api#gone"),
        ("docs/api#readme", "src#gone"),
        ("docs/guide.md#user-content-camelCase", "docs/guide.md#camelcase"),
        ("docs/page.html#part", "docs/page.html#Part"),
        ("src/main.go#L3", "src/main.go#L4"),
        ("src/main.go#L1-L3", "src/main.go#L1-L4"),
        ("src/main.go#L1", "src/main.go#L0"),
        ("logo.png#dark", "logo.png/inside"),
        (".", "../outside.md"),
        ("docs", "do%00cs/a%00.md"),
    ],
)
def test_a_link_holds_until_it_is_made_false(project, check, true, false):
    link(project, true)
    result = check()
    assert (result.problems, result.held, result.counts["anchors"]) == ([], 1, 1)
    link(project, false)
    result = check()
    assert (result.problems, result.held, result.counts["anchors"]) == (BROKEN, 0, 1)


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("a.md", "`[x](gone.md)`\n\n![image](gone.md)\n"),
        ("a.md", "[one][r] and [two][r]\n\n[r]: gone.md\n"),
        ("a.md", '<p>\n<img alt="a > b"\n src="gone.md">\n'),
        ("a.md", "\n\n<A HREF=gone.md>x</A>\n"),
        ("a.md", "[a](mailto:a@example.com) [b](//example.com/a.md)\n\n[x](gone.md)\n"),
        ("a.md", "| a |\n|---|\n| [x](gone.md 'title') |\n"),
        ("a.md", "!!! note\n\n    [x](gone.md)\n"),
        ("a.md", "<!-- [x](gone.md) -->\r\n\r\n> [x](gone.md)\r\n"),
        ("a.md", "\ufeff# Title\n[x](#title) [far](https://example.com/#a)\n[x](gone.md)"),
        ("a.md", "\n[x](\ngone.md)\n"),
        ("a.mdx", '{/* [x](gone.md) */}\n<Card\n  href="gone.md"\n>\n</Card>\n'),
        ("a.mdx", "<Tabs>\n  <Tab>\n      [x](gone.md)\n  </Tab>\n</Tabs>\n"),
        ("a.rst", "``a <gone.md>`_ ``\n\nSee `this <gone.md>`_.\n"),
        ("a.rst", "Text\n\n.. image:: gone.md\n"),
        ("a.rst", "Text\n\n.. _name: gone.md\n\n::\n\n   .. _code: gone.md\n"),
    ],
)
def test_each_way_to_write_a_link_is_found_on_its_line(project, check, page, text):
    project.write(page, text.encode())
    result = check()
    assert result.problems == BROKEN
    assert "gone.md" in result.findings[0].source
    project.write("gone.md", "")
    assert check().problems == []


def test_the_headings_and_labels_of_rst_are_anchors(project, check):
    project.write("a.rst", ".. _My label:\n\n=====\nV1.2 API\n=====\n\nMore\n----\n")
    project.write("b.md", "[a](a.rst#my-label) [b](a.rst#v1-2-api) [c](a.rst#more)\n\n[d](a.rst#x)")
    assert check().problems == BROKEN


def test_mkdocs_has_slugs_of_its_own(project, check):
    project.write("a.md", "[a](docs/guide.md#install-run) [b](docs/guide.md#options_1)\n")
    project.write("b.md", "[a](docs/guide.md#groe) [b](docs/guide.md#own-id)\n")
    assert check(slugs="mkdocs").problems == []
    for fragment in ("install--run", "options-1", "Options", "custom-own-id"):
        link(project, f"docs/guide.md#{fragment}")
        assert check(slugs="mkdocs").problems == BROKEN


@pytest.mark.parametrize(
    "destination",
    [
        '{{< ref "guide" >}}',
        "{{ site.url }}/a.md",
        "/docs/pricing",
        "../../issues",
        "@site/a.md",
        "../../raw/a.md",
        "..",
        "/assets/logo.png",
        "docs/guide.md#{{id}}",
    ],
)
def test_what_only_a_generator_resolves_is_counted_but_does_not_hold(project, check, destination):
    link(project, destination)
    result = check()
    assert (result.problems, result.held, result.counts["anchors_unchecked"]) == ([], 0, 1)
    assert result.notes["anchors-unchecked"].line == 3


@pytest.mark.parametrize(
    ("destination", "verdict"),
    [
        ("../guide/#options", "held"),
        ("guide.html#options", "held"),
        ("/guide#options", "held"),
        ("../../../api/#overview", "held"),
        ("../guide/#gone", "broken"),
        ("../guide.md", "broken"),
        ("docs/guide.md", "broken"),
        ("/guide.md#options", "held"),
        ("/docs/guide.md#options", "held"),
        ("gone.png", "broken"),
        ("../reference/", "unchecked"),
        ("/src/built.js", "unchecked"),
        ("/src", "unchecked"),
        ("guide.md#install-run", "unchecked"),
    ],
)
def test_in_a_site_a_link_may_be_an_address(project, check, destination, verdict):
    project.write("mkdocs.yml", "")
    link(project, destination, "docs/start.md")
    result = check()
    assert result.problems == (BROKEN if verdict == "broken" else [])
    assert result.held == (verdict == "held")


@pytest.mark.parametrize(("config", "problems"), [("mkdocs.yml", 0), ("other.yml", 1)])
def test_a_generator_may_end_a_block_elsewhere(project, check, config, problems):
    project.write(config, "")
    project.write("docs/a.md", "[x](#use-cases)\n\n<br>\n```\n\na\n```\n\n## Use cases\n")
    result = check()
    assert (len(result.problems), result.held) == (problems, 0)


@pytest.mark.parametrize("include", ['--8<-- "b.md"', "::: app.models", "{% include b.md %}"])
def test_a_page_with_includes_may_have_more_anchors(project, check, include):
    project.write("a.md", f"{include}\n\n[x](#brought-in)\n")
    assert (check().problems, check().held) == ([], 0)
    project.write("a.md", f"`{include}`\n\n[x](#brought-in)\n")
    assert check().problems == BROKEN


@pytest.mark.parametrize("destination", ["../api/#overview", "/gone/../guide.md", "../gone/"])
def test_outside_a_site_a_link_is_no_address(project, check, destination):
    link(project, destination, "docs/start.md")
    assert check().problems == BROKEN


def test_front_matter_is_a_sign_of_a_site(project, check):
    project.write("a.md", "---\ntitle: A\n---\n[a](built/) [b](src#part)\n")
    assert (check().problems, check().counts["anchors_unchecked"]) == ([], 2)


def test_a_site_that_names_its_slugs_is_held_to_them(project, check):
    project.write("mkdocs.yml", "")
    link(project, "docs/guide.md#install-run")
    assert check(slugs="github").problems == BROKEN


def test_a_footnote_is_not_a_link(project, check):
    project.write("a.md", "Text.[^note]\n\n[^Note]: More.\n")
    assert (check().problems, check().held) == ([], 0)


def test_ignored_links_are_counted(project, check):
    link(project, "build/report.pdf")
    assert check(ignore_links=["build"]).counts["anchors_unchecked"] == 1
    assert check(ignore_links=["other"]).problems == BROKEN


def test_a_slip_gets_a_suggestion(project, check):
    project.write("a.md", "[a](docs/Guide.md) [b](docs/guide.md#install-run)")
    fixes = [each.fix for each in check().findings]
    assert fixes == ["its name is `guide.md`", "link to `#install--run`"]


def test_a_link_may_leave_the_project_for_its_repository(project, check):
    project.commit()
    project.write("docs/truegreen.toml", "")
    link(project, "../src/main.go#L2", "docs/a.md")
    assert check(cwd="docs").held == 1
    link(project, "../src/gone.go", "docs/a.md")
    assert check(cwd="docs").problems == BROKEN


def test_a_page_outside_the_project_is_checked_where_it_is(project, check):
    project.write("../other/b.md", "")
    project.write("../other/a.md", "[a](b.md)\n\n[b](c.md)\n")
    result = check(paths=["../other/a.md"])
    assert (result.problems, result.held) == (BROKEN, 1)


def test_a_file_outside_the_repository_is_not_read(project, check):
    outside = project.write("../private.md", "# Secret\n")
    os.symlink(outside, project.root / "linked.md")
    link(project, "linked.md#secret")
    assert check(paths=["README.md"]).problems == [("unmeasured", "unreadable-file", 3)]


def test_a_dangling_symbolic_link_is_broken(project, check):
    os.symlink("nowhere", project.root / "linked.txt")
    link(project, "linked.txt")
    assert check().problems == BROKEN


def test_a_page_that_is_a_symbolic_link_keeps_its_own_links(project, check):
    link(project, "docs/guide.md")
    os.symlink("../README.md", project.root / "docs/index.md")
    result = check(paths=["docs"])
    assert (result.problems, result.held) == ([], 1)


def test_a_cached_page_is_still_judged_against_todays_files(project, check):
    project.write("README.md", "# Title\n\n[x](docs/guide.md#options)\n" + "Filler.\n" * 20_000)
    assert check().held == check().held == 1
    project.write("docs/guide.md", "# Renamed\n")
    assert check().problems == BROKEN


def test_a_kind_that_was_left_out_is_not_checked(project, check):
    link(project, "gone.md")
    assert check(kinds=["recipes", "routes"]).problems == []
    project.write("README.md", "`GET /notes` [x](gone.md)\n")
    assert check(kinds=["routes"]).problems == []


@pytest.mark.parametrize(
    ("keys", "true", "false"),
    [({}, "a--b", "a-b"), ({"slugs": "mkdocs"}, "a-b", "a--b")],
)
def test_a_pages_own_headings_have_the_chosen_slugs(project, check, keys, true, false):
    project.write("a.md", f"# A & b\n[x](#{true})\n[x](#{false})\n")
    assert check(**keys).problems == BROKEN


def test_a_bare_fragment_is_in_the_page_and_not_in_its_folder(project, check):
    link(project, "#readme", "docs/api/a.md")
    assert check().problems == BROKEN


def test_a_finding_names_the_link_and_suggests_only_what_exists(project, check):
    project.write("a.md", "[a](Logo.png) [b](docs/guide.md#gone)")
    assert [(each.message, each.fix) for each in check().findings] == [
        ("`Logo.png`: Logo.png does not exist", "its name is `logo.png`"),
        ("`docs/guide.md#gone`: docs/guide.md has no such heading or id", None),
    ]


def test_an_unquoted_attribute_is_given_its_line_or_none(project, check):
    project.write("a.md", "<a href=/pricing>x</a>\n\n<a href=#gone>x</a>\n<a href=out.txt#L1>x</a>")
    os.symlink(project.write("../private.txt", "one\n"), project.root / "out.txt")
    result = check()
    assert result.problems == [*BROKEN, ("unmeasured", "unreadable-file", None)]
    assert (result.findings[1].source, result.notes["anchors-unchecked"].line) == (None, None)


def test_a_note_or_a_very_long_line_is_not_quoted(project, check):
    project.write("a.md", f"[a](/pricing)\n\n[b](gone.md) {'word ' * 100}\n")
    result = check()
    assert (result.findings[0].source, result.notes["anchors-unchecked"].source) == (None, None)


def test_an_ignored_link_holds_once_its_target_is_there(project, check):
    link(project, "logo.png")
    assert check(ignore_links=["*.png"]).held == 1


def test_mdx_or_the_slugs_of_mkdocs_are_a_sign_of_a_site(project, check):
    link(project, "built/", "a.mdx")
    link(project, "built/", "b.md")
    assert [each.path for each in check().findings] == ["b.md"]
    assert check(slugs="mkdocs").counts["anchors_unchecked"] == 2


@pytest.mark.parametrize(
    ("page", "destination", "held"),
    [
        ("docs/api/a.md", "../notes/", 1),
        ("docs/api/index.md", "../notes/", 0),
        ("docs/start.md", "../api/", 1),
        ("docs/start.md", "../more/", 0),
        ("docs/more.md", "/inner", 0),
    ],
)
def test_an_address_holds_only_with_a_page_behind_it(project, check, page, destination, held):
    for name in ("mkdocs.yml", "docs/api/notes.md", "docs/more/inner.md"):
        project.write(name, "")
    link(project, destination, page)
    result = check()
    assert (result.problems, result.held) == ([], held)


def test_in_a_site_a_folder_with_a_dot_is_no_missing_file(project, check):
    project.write("mkdocs.yml", "")
    project.write(".github/CODEOWNERS", "")
    link(project, ".github#owners")
    result = check()
    assert (result.problems, result.counts["anchors_unchecked"]) == ([], 1)


@pytest.mark.parametrize(
    ("config", "destination", "problems"),
    [
        ("docusaurus.config.js", "guide.md", []),
        ("docusaurus.config.js", "./guide.md", BROKEN),
        ("mkdocs.yml", "guide.md", BROKEN),
    ],
)
def test_docusaurus_also_looks_for_a_file_from_the_root_of_the_docs(
    project, check, config, destination, problems
):
    project.write(config, "")
    project.write("docs.json", "{}")
    link(project, destination, "docs/api/a.md")
    assert check().problems == problems


def test_a_page_above_the_project_may_link_to_all_of_its_own_repository(project, check):
    project.commit()
    project.write("docs/inner/truegreen.toml", "")
    project.git("init", "-q", "docs/inner")
    link(project, "../src/main.go", "docs/a.md")
    result = check(cwd="docs/inner", paths=["../a.md"])
    assert (result.problems, result.held) == ([], 1)


def test_a_linked_folder_is_entered_only_inside_the_repository(project, check):
    os.symlink(project.write("../private/a.txt", "").parent, project.root / "outer")
    os.symlink("src", project.root / "inner")
    project.write("a.md", "[a](inner/main.go)\n\n[b](outer/a.txt)\n")
    result = check(paths=["a.md"])
    assert (result.problems, result.held) == (BROKEN, 1)


def test_a_path_of_any_depth_is_only_broken(project, check):
    link(project, "a/" * 2000 + "b.md")
    assert check().problems == BROKEN


@pytest.mark.parametrize(
    ("name", "page", "link"),
    [
        ("a.rst", "See :ref:`setup`.", ":ref:`setup`"),
        ("a.md", 'See [it]({{< ref "setup" >}}).', '{{< ref "setup" >}}'),
    ],
)
def test_the_note_quotes_a_generated_link_as_it_is_written(project, check, name, page, link):
    project.write(name, page)
    assert link in check().notes["anchors-unchecked"].message
