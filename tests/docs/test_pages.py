"""Loading pages: what they include, links between them, and `exclude`."""

import os

import pytest

from tests.support.site import codes, reply

SAMPLES = [{"pattern": r'<Sample id="(\w+)" */>', "file": "samples.yaml"}]


def fence(*commands):
    return "```sh\n" + "\n".join(commands) + "\n```\n"


def places(report):
    return [(each.code, each.place) for each in report.findings if each.blocks_green]


def test_an_included_example_runs_where_it_is_included_and_not_alone(site):
    site.project.write("a_part.md", fence("curl $BASE/ok?$WHO"))
    page = fence("WHO=page") + '\n--8<-- "a_part.md"\n'
    assert site.check(page, all=True).verdict == "green"
    assert site.api.targets() == ["GET /ok?page"]


def test_no_shard_runs_an_included_example_again(site):
    site.project.write("a_part.md", fence("curl $BASE/ok"))
    for shard in ("1/2", "2/2"):
        site.check('--8<-- "a_part.md"\n', all=True, shard=shard)
    assert site.api.targets() == ["GET /ok"]


def test_the_part_of_a_page_that_is_not_included_runs_alone(site):
    site.project.write("a.md", fence("curl $BASE/ok?1") + fence("curl $BASE/ok?2"))
    site.check('--8<-- "a.md:1:3"\n', all=True)
    assert site.api.targets() == ["GET /ok?2", "GET /ok?1"]


def test_an_include_that_is_commented_out_leaves_its_page_to_run_alone(site):
    site.project.write("a.md", fence("curl $BASE/ok"))
    site.check('<!--\n--8<-- "a.md"\n-->\n', all=True)
    assert site.api.targets() == ["GET /ok"]


def test_pages_that_include_each_other_run_once(site):
    site.project.write("a.md", fence("curl $BASE/ok?a") + '--8<-- "page.md"\n')
    site.check(fence("curl $BASE/ok?b") + '--8<-- "a.md"\n', all=True)
    assert site.api.targets() == ["GET /ok?a", "GET /ok?b"]


def test_a_finding_goes_to_the_file_that_holds_the_text(site):
    site.project.write("samples.yaml", "a: x\nb: |-\n  curl $BASE/ok\n  curl $BASE/ok # -> 201\n")
    report = site.check('<Sample id="b" />\n', all=True, includes=SAMPLES)
    assert places(report) == [("status-mismatch", "samples.yaml:4")]


def test_the_cache_sees_a_change_to_an_included_file(site):
    page = "Some text.\n\n" * 10_000 + '<Sample id="a" />\n'
    for query in ("1", "2"):
        site.project.write("samples.yaml", f"a: curl $BASE/ok?{query}\n")
        site.check(page, all=True, includes=SAMPLES)
    assert site.api.targets() == ["GET /ok?1", "GET /ok?2"]


@pytest.mark.parametrize("name", ["../outside.sh", "link.sh", "ignored.sh", "excluded.sh"])
def test_a_page_cannot_include_what_is_outside_ignored_or_excluded(site, name):
    project = site.project
    os.symlink(project.write("../outside.sh", "curl $BASE/private\n"), project.root / "link.sh")
    for each in ("ignored.sh", "excluded.sh"):
        project.write(each, "curl $BASE/private\n")
    project.write(".gitignore", "ignored.sh\n")
    project.git("init", "-q")
    site.check(fence("curl $BASE/ok") + f'--8<-- "{name}"\n', all=True, exclude=["excluded.sh"])
    assert site.api.targets() == ["GET /ok"]


@pytest.mark.parametrize("pattern", ["(", "<Sample />"])
def test_a_pattern_that_cannot_name_a_sample_is_refused(site, pattern):
    report = site.check("Text\n", includes=[{"pattern": pattern}])
    assert (report.verdict, "`pattern`" in report.findings[0].message) == ("refused", True)


def test_exclude_holds_for_a_page_that_is_named_or_linked_to(site):
    os.symlink(
        site.project.write("danger.md", fence("curl $BASE/danger")), site.project.root / "a.md"
    )
    paths = ["page.md", "danger.md", "a.md"]
    site.check(fence("curl $BASE/ok"), all=True, paths=paths, exclude=["danger.md"])
    assert site.api.targets() == ["GET /ok"]


def test_a_page_and_a_link_to_it_run_once_under_the_pages_own_name(site):
    os.symlink("page.md", site.project.root / "README.md")
    site.api.answers["PUT /a"] = reply(200)
    report = site.check(fence("curl -X PUT $BASE/a # -> 201"), all=True)
    assert (site.api.targets(), codes(report)) == (["PUT /a"], ["status-mismatch"])
    assert places(report)[0][1] == "page.md:2"


def test_a_block_that_is_included_without_its_marker_leaves_no_stray_marker(site):
    site.project.write("a.md", "<!-- doccheck -->\n" + fence("curl $BASE/ok # -> 200"))
    report = site.check(fence('--8<-- "a.md:3:3"'), all=True)
    assert (report.verdict, site.api.targets()) == ("green", ["GET /ok"])


def test_an_include_that_cannot_be_followed_is_not_green(site):
    site.project.write("a.md", '--8<-- "page.md"\n')
    report = site.check(fence("curl $BASE/ok") + '--8<-- "a.md"\n\n--8<-- "gone.md"\n', all=True)
    unread = {x.place: x.message for x in report.findings if x.code == "unread-example"}
    assert report.verdict == "unmeasured"
    assert "in a circle" in unread["page.md:4"]
    assert "no such file" in unread["page.md:6"]


def test_a_skipped_page_is_not_sent_from_a_page_that_includes_it(site):
    site.project.write("a.md", fence("curl $BASE/danger"))
    skip = [{"glob": "a.md", "skip": "it deletes"}]
    site.check(fence("curl $BASE/ok") + '--8<-- "a.md"\n', all=True, pages=skip)
    assert site.api.targets() == ["GET /ok"]


def test_an_update_goes_to_the_file_that_holds_the_response(site):
    site.project.write("samples.yaml", "a: |-\n  curl $BASE/ok\n")
    site.project.write("ok.json", '{"ok": false}\n')
    page = '<!-- doccheck -->\n<Sample id="a" />\n\n```json\n--8<-- "ok.json"\n```\n'
    assert site.check(page, includes=SAMPLES, update=True).verdict == "done"
    root = site.project.root
    assert (root / "ok.json").read_text() == '{"ok": true}\n'
    assert (root / "page.md").read_text() == page
