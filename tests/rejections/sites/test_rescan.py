"""A rescan keeps the sites and callers that an edit cannot have changed, and only those."""

import random
import shutil

import pytest
from msgspec.structs import replace

from truegreen.rejections.sites.program import Program

FUNCTIONS = ["parse", "load", "check", "read"]
ALIASES = ["first", "second", "third"]
TYPES = ["Base", "Middle", "Leaf"]
MODULES = ["one", "two", "three", "outside"]


def python_line(chance):
    def any_of(*groups):
        return chance.choice([name for group in groups for name in group])

    def reference():
        start = any_of(["", "", "", "value.", "self."], [f"{any_of(MODULES, TYPES, ALIASES)}."])
        return start + any_of(FUNCTIONS, FUNCTIONS, ALIASES, TYPES)

    guard = any_of(["value", "not value", f"{any_of(FUNCTIONS, ['spare'])}(value)"])
    text = any_of([f"'text {chance.randrange(3)}'", reference(), f"{reference()}()"])
    uses = [f"{reference()}(value)", f"keep({reference()})", f"return {text}"]
    errors = [f"raise ValueError({text})", f"raise {reference()}()", "return KeyError('made')"]
    body = any_of(uses, errors)
    function = f"(self, value):\n        if {guard}:\n            {body}\n        raise KeyError"
    name, kind = any_of(FUNCTIONS, FUNCTIONS, ["spare"]), any_of(TYPES)
    return chance.choice(
        [
            *[f"def {name}{function}"] * 5,
            *[f"def use_{chance.randrange(9)}(value):\n    {reference()}(value)"] * 3,
            f"class {kind}({any_of(TYPES, ALIASES, ['', 'OSError'])}):\n    def {name}{function}",
            f"class {kind}:\n    def {any_of(FUNCTIONS, ['__init__'])}{function}",
            f"class {kind}:\n    {any_of(FUNCTIONS, ALIASES)} = {reference()}",
            *[f"{any_of(ALIASES, ALIASES, FUNCTIONS)} = {reference()}"] * 2,
            f"{any_of(ALIASES, FUNCTIONS)} = 'kept {chance.randrange(3)}'",
            f"{any_of(ALIASES)} = 'with ' + {reference()}",
            *[f"from {any_of(MODULES)} import {any_of(FUNCTIONS, ALIASES, TYPES)}"] * 3,
            *[f"from {any_of(MODULES)} import {any_of(FUNCTIONS, TYPES)} as {any_of(ALIASES)}"] * 2,
            f"import {any_of(MODULES)}",
            f"import {any_of(MODULES)} as {any_of(ALIASES)}",
            f"from {any_of(MODULES)} import *",
        ]
    )


def go_line(chance):
    name, other = (chance.choice(FUNCTIONS).title() for _ in range(2))
    start = chance.choice(["", "", "value.", "one.", "two.", "first."])
    body = (
        f"{{\n\tif {other}(value) {{\n\t\t{start}{other}()\n\t}}\n\treturn"
        f" errors.New({start}{other})\n}}"
    )
    alias = chance.choice(["", "", "first ", ". "])
    return chance.choice(
        [
            *[f"func {name}(value T) error {body}"] * 2,
            f"func (t {chance.choice(TYPES)}) {name}(value T) error {body}",
            f'var {name} = errors.New("kept")',
            f'const {name} = "text {chance.randrange(3)}"',
            f'import {alias}"example/{chance.choice(MODULES)}"',
        ]
    )


def python_file(name, lines):
    return f"{name}.py", "\n".join(lines) + "\n"


def go_file(name, lines):
    imports_first = sorted(lines, key=lambda line: not line.startswith("import"))
    return f"{name}/m.go", "\n".join([f"package {name}", 'import "errors"', *imports_first, ""])


@pytest.fixture
def both(scanned, monkeypatch, tmp_path):
    """Scans with the cache, checks that against a scan without, and gives what was linked."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    linked, find = [], Program._find_callers

    def counting(program, function):
        linked.append(function.name)
        return find(program, function)

    monkeypatch.setattr(Program, "_find_callers", counting)

    def compare(files, sources=(".",)):
        with monkeypatch.context() as patch:
            patch.setenv("TRUEGREEN_NO_CACHE", "1")
            fresh = scanned(files, sources)
        linked.clear()
        cached = scanned({}, sources)
        assert replace(cached, functions=None) == replace(fresh, functions=None)
        return sorted(linked)

    return compare


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("line", "file"), [(python_line, python_file), (go_line, go_file)])
def test_a_rescan_after_any_edit_is_a_fresh_scan(both, project, seed, line, file):
    chance = random.Random(seed)
    project.write("go.mod", "module example\n")
    modules = {name: [line(chance) for _ in range(10)] for name in MODULES}
    sources = tuple(file(name, [])[0] for name in MODULES[:-1])
    for _ in range(80):
        lines = modules[chance.choice(MODULES)]
        at = chance.randrange(len(lines))
        lines[at : at + (len(lines) > 8 and chance.randrange(2))] = [line(chance)][: at % 3]
        both(dict(file(*each) for each in modules.items()), sources)


CHECKS = "def check(x):\n    raise ValueError\ndef other(x):\n    raise KeyError\n"
BUILT = "class A:\n    def __init__(self):\n        raise ValueError\n"
METHOD = "class A:\n    def check(self):\n        raise ValueError\n"


def test_only_functions_that_an_edit_names_are_linked_again(both):
    assert both({"m.py": CHECKS, "user.py": "import m\nm.other(1)"}) == ["check", "other"]
    assert both({}) == []
    assert both({"user.py": "import m\n\n# Moved down.\nm.other(1)"}) == []
    assert both({"user.py": "import m\nm.other(1)\nm.check(1)"}) == ["check"]
    added = CHECKS + "def new():\n    raise OSError"
    assert both({"m.py": added, "user.py": "import m\nm.other(1)"}) == ["new"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.py": "", "b.py": "from a import x\nx()"}, {"a.py": "from m import check as x"}),
        ({"a.py": "from m import check as x", "b.py": "from a import x\nx()"}, {"a.py": ""}),
        (
            {"a.py": "import m as n", "b.py": "import a\ny = a.n\ny.check()"},
            {"a.py": "import os as n"},
        ),
        ({"a.py": "", "b.py": "from a import *\ncheck()"}, {"a.py": "from m import *"}),
        ({"a.py": "", "b.py": "import m\nif ok(1):\n    m.check()"}, {"a.py": "def ok(): ..."}),
        (
            {"a.py": BUILT + "class B(A):\n    pass\nB()"},
            {"a.py": BUILT + "class B(A):\n    def __init__(self): ...\nB()"},
        ),
        (
            {"a.py": METHOD + "class B:\n    pass\nB().check()"},
            {"a.py": METHOD + "class B(A):\n    pass\nB().check()"},
        ),
        (
            {"a.py": METHOD + "X = int", "b.py": "import a\nclass B(a.X): ...\nB().check()"},
            {"a.py": METHOD + "X = A"},
        ),
        ({"b.py": "from a import check\ncheck()"}, {"a.py": "from m import check"}),
        (
            {"a.py": "from fast import x", "b.py": "from a import x\nx()"},
            {"a.py": "from fast import x\nfrom m import check as x"},
        ),
    ],
)
def test_an_edit_reaches_callers_in_files_that_did_not_change(both, scanned, before, after):
    both({"m.py": CHECKS, **before})
    earlier = [site.evidence for site in scanned({}).sites]
    both(after)
    assert [site.evidence for site in scanned({}).sites] != earlier


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("X = 'old'", "X = 'new'"),
        ("", "X = 'new'"),
        ("def f():\n    return 'old'", "def f():\n    return 'new'"),
        ("def f():\n    pass", "def f():\n    return 'new'"),
        ("def make():\n    pass", "def make():\n    return KeyError()"),
        ("", "def ok(): ..."),
    ],
)
def test_an_edit_reaches_sites_in_files_that_did_not_change(both, scanned, before, after):
    user = "from a import *\ndef use():\n    if ok(1):\n        raise ValueError(Y + f())\n"
    files = {"b.py": user + "    raise make()", "a.py": "from c import *\nY = 'a ' + X"}
    both(files | {"c.py": before})
    earlier = [each for each in scanned({}).sites if each.path == "b.py"]
    both({"c.py": after})
    assert [each for each in scanned({}).sites if each.path == "b.py"] != earlier


@pytest.mark.parametrize(
    "texts", [("", "from m import check"), (None, "from m import check"), ("", "("), ("(", "(")]
)
def test_so_does_an_edit_outside_the_sources(both, texts):
    files = {"m.py": CHECKS, "b.py": "from a import check\ncheck()"}
    for text in texts:
        both(files if text is None else files | {"a.py": text}, ("m.py", "b.py"))


def test_an_alias_outside_the_sources_passes_an_edit_on(both):
    files = {"m.py": CHECKS, "b.py": "from a import y\ny.check()", "a.py": "from c import x as y"}
    for text in ("import os as x", "import m as x", "import os as x"):
        both(files | {"c.py": text}, ("m.py", "b.py", "c.py"))


@pytest.mark.parametrize("is_added", [True, False])
def test_a_file_that_nothing_imports_brings_its_calls_and_takes_them_away(both, project, is_added):
    user = {"a.py": "def use(x):\n    x.check()"}
    both({"m.py": METHOD} | ({} if is_added else user))
    (project.root / "a.py").unlink(missing_ok=True)
    both(user if is_added else {})


def test_so_does_a_file_that_git_starts_or_stops_ignoring(both, project):
    project.commit()
    both({"m.py": METHOD, "a.py": "def use(x):\n    x.check()", ".gitignore": "a.py"})
    assert both({".gitignore": ""}) == ["A.check"]
    assert both({".gitignore": "a.py"}) == ["A.check"]


def test_any_one_file_of_the_cache_may_be_lost(both, tmp_path):
    for lost in range(3):
        both({"m.py": CHECKS, "a.py": "import m"})
        stored = sorted(tmp_path.glob("cache/truegreen/*"))
        stored[lost].unlink()
        both({"a.py": "import m\nm.check(1)"})
        shutil.rmtree(tmp_path / "cache")


def test_one_edit_may_define_several_names(both):
    user = "import m\nif ok(1):\n    m.check()"
    both({"m.py": CHECKS, "a.py": "", "b.py": user})
    both({"a.py": "def ok(): ...\ndef unheard_of(): ..."})


@pytest.mark.parametrize("value", ["texts.TWO", "'texts.ONE'"])
def test_an_alias_of_a_text_may_come_to_stand_for_another(both, value):
    files = {"texts.py": "ONE = 'one'\nTWO = 'two'", "m.py": "import a\nraise ValueError(a.X)"}
    both(files | {"a.py": "import texts\nX = texts.ONE"})
    both({"a.py": f"import texts\nX = {value}"})


def test_an_empty_file_that_can_no_longer_be_read_has_changed(both, scanned, project):
    source = 'package m\nimport ("errors"; "m/texts")\nvar E = errors.New(texts.Bad)'
    both({"go.mod": "", "m.go": source})
    (project.root / "go.mod").unlink()
    (project.root / "go.mod").symlink_to("nowhere")
    both({})
    assert [each.code for each in scanned({}).findings] == ["unreadable-file"]


def test_a_constant_from_another_go_module_is_unknown_both_times(both):
    source = 'package m\nimport ("errors"; "far/texts")\nvar E = errors.New(texts.Bad)'
    assert both({"go.mod": "module m", "m.go": source}) == ["E"]
    assert both({}) == []
