"""`--update` through includes, for each form of request, and with `--dry-run`."""

import pytest

from tests.support.site import block, codes, reply

STEP = block("curl $BASE/n # -> 201", '{"n": 1}')
SAMPLES = [{"pattern": r'<Sample id="(\w+)" />', "file": "samples.yaml"}]


def made_true(text):
    return text.replace("201", "200").replace('"n": 1', '"n": 2')


@pytest.fixture(autouse=True)
def drifted(site):
    site.api.answers["GET /n"] = reply(200, {"n": 2})


def check(site, files, **options):
    for name, text in files.items():
        site.project.write(name, text.encode())
    report = site.check(update=True, **options)
    return report, {name: site.project.read(name) for name in files}


@pytest.mark.parametrize(
    "files",
    [
        {"a.md": '--8<-- "part.md"\n', "b.md": '--8<-- "part.md"\n', "part.md": STEP},
        {"a.md": '--8<-- "b.md"\n', "b.md": STEP.replace("\n", "\r\n")},
        {"a.mdx": 'import P from "./_p.mdx"\n\n<P />\n', "_p.mdx": STEP.partition("\n")[2]},
        {
            "a.md": block("curl $BASE/n # -> 201", '--8<-- "n.json"'),
            "n.json": '{\n  "n": 1\n}\n',
        },
        {
            "a.rst": ".. code-block:: sh\n\n   curl $BASE/n\n\n"
            ".. literalinclude:: n.json\n   :language: json\n",
            "n.json": '{"n": 1}',
        },
        {
            "a.mdx": '<Sample id="one" />\n\n```json\n{"n": 1}\n```\n',
            "samples.yaml": "# Samples\none: |-\n  curl $BASE/n # -> 201\nother: x\n",
        },
        {
            "a.mdx": '<Sample id="one" />\n',
            "samples.yaml": 'one: |\n  $ curl $BASE/n\n  {\n    "n": 1\n  }\nother: x\n',
        },
    ],
)
def test_an_edit_goes_once_to_the_file_that_holds_the_text(site, files):
    options = {"all": True, "match": "subset", "includes": SAMPLES}
    report, after = check(site, files, **options)
    assert after == {name: made_true(text) for name, text in files.items()}
    assert report.verdict == "done"
    headings = [line for line in report.listing if line.startswith("+++")]
    assert sorted(headings) == sorted(f"+++ b/{x}" for x in files if files[x] != after[x])
    assert site.check(**options).verdict == "green"


@pytest.mark.parametrize("second", [1, 3])
def test_shared_text_is_left_alone_if_its_steps_get_different_answers(site, second):
    site.api.answers["GET /n"] = [reply(201, {"n": 2}), reply(201, {"n": second})]
    files = {"a.md": '--8<-- "part.md"\n', "b.md": '--8<-- "part.md"\n', "part.md": STEP}
    report, after = check(site, files)
    assert (report.verdict, after) == ("red", files)


def test_text_that_its_file_would_read_otherwise_is_not_written(site):
    site.api.answers["GET /n"] = reply(200, {"n": "a &amp; b"})
    files = {"a.md": '<!-- doccheck -->\n<pre>\ncurl $BASE/n\n{"n": 1}\n</pre>\n'}
    report, after = check(site, files)
    assert (report.verdict, after) == ("red", files)


@pytest.mark.parametrize(
    "page",
    [
        '```sh\nhttp $BASE/n\n```\n\n```http\nHTTP/1.1 201\n\n{"n": 1}\n```\n',
        '```http\nGET /n HTTP/1.1\n```\n\n```http\nHTTP/1.1 201\n\n{"n": 1}\n```\n',
        '```http\nGET /n HTTP/1.1\n\nHTTP/1.1 201\n\n{"n": 1}\n```\n',
        '```\nhttp://localhost:8000/n\n```\n\n```json\n{"n": 1}\n```\n',
        '```sh\ncurl $BASE/n # => {"n": 1}\n```\n',
        '```sh\ncurl $BASE/n\n```\n\n### Response: `201`\n\n```json\n{"n": 1}\n```\n',
    ],
)
def test_every_form_of_request_is_updated(site, page):
    report, after = check(site, {"a.md": page}, all=True, match="subset")
    assert (report.verdict, after) == ("done", {"a.md": made_true(page)})


def test_output_that_the_config_makes_a_response_is_rewritten(site):
    page = '```sh\ncurl $BASE/n\n```\n\nOne.\n\nTwo.\n\n```json\n{"n": "2"}\n```\n'
    rule = {"page": "a.md", "request": "GET /n", "response": "compare"}
    _, after = check(site, {"a.md": page}, all=True, steps=[rule])
    assert after == {"a.md": page.replace('"2"', "2")}


def test_a_dry_run_shows_the_same_diff_and_writes_nothing(site):
    files = {"a.md": STEP, "docs/claims.yaml": "ceiling: 3\nclaims: []\n"}
    dry, after = check(site, files, dry_run=True)
    assert (after, dry.verdict, codes(dry)) == (files, "red", ["status-mismatch"])
    result = site.project.run("docs", "--url", site.api.url, "--update", "--dry-run")
    assert (result.exit_code, '+{"n": 2}' in result.stdout) == (1, True)
    real, after = check(site, files)
    assert dry.extra["diff"] == real.extra["diff"]
    assert all(after[name] != files[name] for name in files)
