"""A scan that uses the cache gives what a scan without it gives, whatever was edited."""

import random

import pytest
from msgspec.structs import replace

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
    """Scans with the cache, and checks that against a scan without."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def compare(files, sources=(".",)):
        with monkeypatch.context() as patch:
            patch.setenv("TRUEGREEN_NO_CACHE", "1")
            fresh = scanned(files, sources)
        cached = scanned({}, sources)
        assert replace(cached, functions=None) == replace(fresh, functions=None)

    return compare


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("line", "file"), [(python_line, python_file), (go_line, go_file)])
def test_a_rescan_after_any_edit_is_a_fresh_scan(both, project, seed, line, file):
    chance = random.Random(seed)
    project.write("go.mod", "module example\n")
    modules = {name: [line(chance) for _ in range(10)] for name in MODULES}
    sources = tuple(file(name, [])[0] for name in MODULES[:-1])
    for _ in range(30):
        lines = modules[chance.choice(MODULES)]
        at = chance.randrange(len(lines))
        lines[at : at + (len(lines) > 8 and chance.randrange(2))] = [line(chance)][: at % 3]
        both(dict(file(*each) for each in modules.items()), sources)
