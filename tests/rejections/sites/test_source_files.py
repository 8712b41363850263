import codecs
import gc
import os
import random
import sys
from pathlib import Path

import pytest

from tests.rejections.sites.programs import HARMLESS, WIDENING, generate

PYTHON = 'def f(x):\n    if x == """a\nb""":\n        raise ValueError("""é\nb""")\n'
GO = "package m\nfunc f(x T) error {\n\tif x == `a\nb` {\n\t\treturn errors.New(`é\nb`)\n\t}\n}\n"


@pytest.mark.parametrize(("name", "text"), [("m.py", PYTHON), ("m.go", GO)])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.rstrip().encode(),
    ],
)
def test_files_as_editors_save_them(scanned, name, text, save):
    clean = scanned({name: text.encode()}).sites
    assert [site.message for site in clean] == ["é\nb"]
    assert scanned({name: save(text)}).sites == clean


def test_python_may_declare_its_encoding(scanned):
    [site] = scanned("# coding: latin-1\nraise ValueError('é\\d')".encode("latin-1")).sites
    assert site.message == "é\\d"


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("bad.py", b"x = 1\ndef f(:\n", 2),
        ("bad.py", b"x = 1\n<<<<<<< HEAD\n", 2),
        ("bad.py", b"x = 1\ny = '\xe9'\n", 2),
        ("bad.py", b"# coding: nonsense\n", 1),
        ("bad.py", PYTHON.encode("utf-16"), 1),
        ("bad.go", b"package m\n\nfunc f() {\n\tx := := 1\n}\n", 4),
        ("bad.go", b"package m\n\nfunc f() {\n<<<<<<< HEAD\n}\n", 4),
        ("bad.go", b"package m\nfunc f() {\n}\nreturn nil\n", 4),
        ("bad.go", b"package m\n// \xe9\n", 2),
        ("bad.go", GO.encode("utf-16"), 1),
    ],
)
def test_a_file_that_does_not_parse_is_named_and_the_rest_is_scanned(scanned, name, content, line):
    found = scanned({name: content, "m.py": PYTHON})
    assert [(x.code, x.outcome, x.path, x.line) for x in found.findings] == [
        ("unparsable-source", "unmeasured", name, line)
    ]
    assert len(found.sites) == 1


def test_so_is_a_file_outside_the_sources_that_a_message_depends_on(scanned):
    files = {"texts.py": "BAD = (", "m.py": "import texts\nraise ValueError(texts.BAD)"}
    assert [each.path for each in scanned(files, ("m.py",)).findings] == ["texts.py"]


def test_so_is_a_file_that_cannot_be_read(scanned, project):
    os.symlink("nowhere", project.root / "lost.py")
    [finding] = scanned(PYTHON).findings
    assert (finding.code, finding.outcome) == ("unreadable-file", "unmeasured")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_so_is_a_file_whose_name_no_catalogue_could_hold(scanned):
    [finding] = scanned({"m.py": PYTHON, os.fsdecode(b"\xe9.py"): "("}).findings
    assert (finding.code, finding.outcome) == ("unreadable-file", "unmeasured")


def test_so_is_a_source_that_is_missing(scanned):
    [finding] = scanned(PYTHON, ("m.py", "moved/")).findings
    assert (finding.code, finding.outcome, finding.path) == (
        "missing-source",
        "unmeasured",
        "moved",
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.py", "x = " + "-" * 50_000 + "1"),
        ("m.py", "if x" + ".y" * 2000 + ": pass"),
        ("m.py", "def f(x):\n" + "    if x > 1: raise ValueError\n" * 3000),
        ("m.go", "package m\nfunc f() {" + "{" * 2000 + "}" * 2000 + "}"),
    ],
    ids=["parser", "walk", "guards", "go"],
)
def test_a_file_past_a_limit_is_unmeasured(scanned, name, content):
    [finding] = scanned({name: content}).findings
    assert (finding.code, finding.outcome) == ("limit-exceeded", "unmeasured")


def test_long_chains_are_within_the_limits(scanned):
    constants = "".join(f"M{n + 1} = M{n} + M{n}\n" for n in range(60))
    arms = "".join(f"    elif x == {n}: raise ValueError(M60)\n" for n in range(1, 500))
    doubled = "    y = y + y\n" * 60
    found = scanned(
        f"M0 = 'a'\n{constants}def f(x):\n    y = 'a'\n{doubled}    if x == 0: pass\n{arms}"
    )
    assert (len(found.sites), found.findings) == (499, [])


def test_a_chain_of_definitions_too_long_to_follow_is_unmeasured(scanned):
    constants = "".join(f"M{n + 1} = M{n}\n" for n in range(3000))
    [finding] = scanned(f"M0 = 'a'\n{constants}raise ValueError(M3000)").findings
    assert (finding.code, finding.outcome, finding.path) == ("limit-exceeded", "unmeasured", "m.py")


def test_tests_and_ignored_files_are_left_out_unless_their_folder_is_named(scanned, project):
    kept = ["a b/é.py", "app/m.go", "app/m.py", "app/test/client.py"]
    left_out = ["app/test_m.py", "app/m_test.py", "app/conftest.py", "app/tests/fake.py"]
    left_out += ["app/m_test.go", "app/testdata/m.go", "vendor/m.go", "built/m.py", "app/m.txt"]
    project.write(".gitignore", "built/")
    project.commit()
    assert scanned(dict.fromkeys(kept + left_out, "")).files == kept
    assert scanned({}, ("app/tests", "./built/")).files == ["app/tests/fake.py", "built/m.py"]
    assert scanned({}, ("**/m.py", "app/m.py")).files == ["app/m.py"]


def test_a_cache_never_changes_a_result(scanned, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    chance = random.Random(1)
    programs = [generate(chance, language) for language in ("python", "go")]
    user = "from m import check\nfrom texts import BAD\ndef use():\n    check(fail(BAD))"
    for step, edit in enumerate([*HARMLESS.values(), *WIDENING.values()]):
        programs[step % 2] = edit(programs[step % 2], chance)
        files = {each.file_name: each.text for each in programs}
        files |= {"user.py": user, "texts.py": f"BAD = 'text {step // 3}'", "bad.py": "("}
        helpers = ("fail",) if step % 5 else ()
        cached = scanned(files, helpers=helpers)
        with monkeypatch.context() as patch:
            patch.setenv("TRUEGREEN_NO_CACHE", "1")
            fresh = scanned({}, helpers=helpers)
        assert len(fresh.sites) == 2 + len(helpers)
        assert (cached.sites, cached.findings) == (fresh.sites, fresh.findings)
        stored = list(Path(tmp_path, "cache").glob("truegreen/*"))
        assert stored
        if step % 7 == 6:
            stored[0].write_bytes(stored[0].read_bytes().replace(b"the site", b"damaged!"))


def test_an_ignored_file_is_read_if_it_is_named(scanned, project):
    project.write(".gitignore", "built.py")
    project.commit()
    assert len(scanned({"built.py": PYTHON}, ("built.py",)).sites) == 1


@pytest.mark.parametrize("package", ["plain", "größe"])
def test_a_package_needs_no_init_file_and_no_ascii_name(scanned, package):
    user = f"from {package} import texts\nraise ValueError(texts.BAD)"
    found = scanned({f"{package}/texts.py": "BAD = 'bad'", "m.py": user})
    assert ([site.message for site in found.sites], found.findings) == (["bad"], [])


@pytest.mark.parametrize("is_on", [True, False])
def test_a_scan_leaves_the_garbage_collector_as_it_was(scanned, request, is_on):
    request.addfinalizer(gc.enable if gc.isenabled() else gc.disable)
    (gc.enable if is_on else gc.disable)()
    scanned(PYTHON)
    assert gc.isenabled() == is_on
