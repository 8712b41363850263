import pytest

from truegreen.rejections.sites import broken_citation, citations, widened

PYTHON = """
def check(size, items):
    if size > 3 and "size" in items:
        raise ValueError("x")
def valid(x): ...
def lenient(x): ...
def idle(x):
    pass
def run(x):
    ok = valid(x)
    if not ok:
        return
    if x.kind:
        if any(a > b for a, b in x.pairs):
            return
        note(x)
    check(1, x)
"""
GO = """
package m
func check() error { return errors.New("x") }
func first() error { return nil }
func second() error { return nil }
func run() error {
	err := first()
	if err != nil { return err }
	err = second()
	if err != nil { return err }
	if err := within(10); err != nil { return err }
	return check()
}
"""
PYTHON_CALLING_A_LOCAL = PYTHON.replace("def run(x)", "def run(x, valid)")
GO_CALLING_A_LOCAL = GO.replace("func run()", "func run(first func() error)")


@pytest.fixture
def facts(scanned):
    def after_replacing(source, *pairs):
        name = "m.go" if "package" in source else "m.py"
        [old] = scanned({name: source}).sites
        for before, after in pairs:
            assert before in source
            source = source.replace(before, after)
        found = scanned({name: source})
        return widened(old.evidence, found.sites[0].evidence, found)

    return after_replacing


@pytest.mark.parametrize(
    ("source", "pairs"),
    [
        (PYTHON, [("(size", "(count"), ("if size", "if count")]),
        (PYTHON, [("check(size", "check(added, size")]),
        (PYTHON, [("a > b for a, b", "p > q for p, q")]),
        (PYTHON, [("valid", "is_valid"), ("ok", "fine"), ("run", "start")]),
        (PYTHON, [("note(x)", "return")]),
        (
            PYTHON,
            [("    if not ok:\n ", "    if x: pass\n    else:\n     log()\n     if not ok:\n ")],
        ),
        (PYTHON, [("    check(1, x)", "    if x: check(1, x)")]),
        (PYTHON, [("    check(1, x)\n", "")]),
        (PYTHON_CALLING_A_LOCAL, [("valid", "predicate")]),
        (GO_CALLING_A_LOCAL, [("first", "step")]),
        (GO, [("err ", "problem "), ("second", "next")]),
        (GO, [("err = second()", "err = second()\nlog(1)")]),
    ],
)
def test_harmless(facts, source, pairs):
    assert facts(source, *pairs) == []


@pytest.mark.parametrize(
    ("source", "pairs", "fact"),
    [
        (PYTHON, [("size > 3", "size > 2")], "the guard `if size > 3 and 'size' in items` was"),
        (PYTHON, [("size", "count")], "the guard `if size > 3"),
        (PYTHON, [("a > b", "b > a")], "`m.py:run` no longer checks `unless x.kind, then any("),
        (PYTHON, [("ok = valid(x)", "ok = True")], "checks `unless not ok (from valid())`"),
        (PYTHON, [("ok = valid", "ok = lenient")], "checks `unless not ok (from valid())`"),
        (PYTHON, [("def valid(x): ...", ""), ("= valid", "= bool")], "(from valid())"),
        (PYTHON, [("check(1, x)", "later(check)")], "`m.py:run` now passes it as a value"),
        (PYTHON, [("check(1, x)", "check(1, check(2, x))")], "`m.py:run` has 1 new call"),
        (PYTHON, [("    pass", "    check(1, x)")], "`m.py:idle` is a new caller"),
        (PYTHON, [("def run(x)", "def run(x): ...\ndef other(x)")], "`m.py:other` is a new caller"),
        (PYTHON, [("run", "start"), ("if not ok", "if False")], "`m.py:start` is a new caller"),
        (GO, [("second()\n\tif err != nil { return err }", "second()")], "(from second())"),
        (
            PYTHON,
            [("def valid(x): ...", ""), ("run(x)", "run(x, given)"), ("= valid", "= given")],
            "(from valid())",
        ),
        (PYTHON, [("any(", "lenient(")], "checks `unless x.kind, then any("),
        (GO, [("within(10)", "within(99)")], "`unless err := within(10); err != nil`"),
    ],
)
def test_widening_names_the_fact(facts, source, pairs, fact):
    [found] = facts(source, *pairs)
    assert fact in found


def test_without_the_scan_a_renamed_caller_is_a_new_one(scanned):
    [old] = scanned(PYTHON).sites
    [new] = scanned(PYTHON.replace("run", "start")).sites
    assert widened(old.evidence, new.evidence) == ["`m.py:start` is a new caller"]


@pytest.mark.parametrize(
    ("before", "after", "is_wider"),
    [
        ("if test(x): check()", "if valid(x): check()", True),
        ("n = valid(x)\n    if n > 1: check()", "m = lenient(x)\n    if m > 1: check()", True),
        ("a, b = valid(x)\n    if a > 1: check()", "a, b = valid(x)\n    if b > 1: check()", True),
        ("if x: return\n    check()", "if test:\n        if x: return\n    check()", True),
        ("later(check)", "check()", False),
        ("later(check)", "if x: later(check)", False),
        ("if top > x: check()", "top = 1\n    if x > top: check()", True),
        ("top = 1\n    if x > top: check()", "if top > x: check()", True),
        ("if top: check()", "top = 1\n    if x:\n        if top > 1: check()", True),
        ("if x: check()\n    elif test: pass", "if x: check()", False),
        ("if test: pass\n    elif x: check()", "if x: check()\n    elif test: pass", False),
        ("if x == 'ahead of': check()", "if x == 'unless': check()", True),
        ("if x == 'unless': check()", "if x == 'ahead of': check()", True),
    ],
)
def test_look_alikes(scanned, before, after, is_wider):
    start = "def check(): raise ValueError\ndef valid(x): ...\ndef lenient(x): ...\n"
    [old] = scanned(f"{start}def run(x, test):\n    {before}").sites
    found = scanned(f"{start}def run(x, test):\n    {after}")
    assert bool(widened(old.evidence, found.sites[0].evidence, found)) == is_wider
    assert bool(widened(old.evidence, found.sites[0].evidence)) == is_wider


@pytest.mark.parametrize("user", ["{}", "class Table:\n    kept = {}", "TABLE = [{}]"])
def test_a_call_that_moves_out_of_something_still_there_has_a_new_caller(scanned, user):
    start = "def check(): raise ValueError\n"
    [old] = scanned(start + user.format("check()")).sites
    found = scanned(f"{start}{user.format('1')}\ndef run(): check()")
    assert widened(old.evidence, found.sites[0].evidence, found) == ["`m.py:run` is a new caller"]


def test_a_caller_may_move_to_another_file_and_what_its_guard_calls_be_renamed(scanned, project):
    user = "from m import check\ndef valid(): ...\ndef run():\n    if valid(): check()"
    [old] = scanned({"m.py": "def check(): raise ValueError", "a.py": user}).sites
    (project.root / "a.py").unlink()
    found = scanned({"b.py": user.replace("valid", "is_valid")})
    assert widened(old.evidence, found.sites[0].evidence, found) == []


def test_each_call_needs_an_old_call_of_its_own(scanned):
    def evidence(*guards):
        calls = "".join(f"    {' and '.join(guard)} and check()\n" for guard in guards)
        return scanned(f"def check():\n    raise ValueError\ndef run():\n{calls}").sites[0].evidence

    assert widened(evidence("a", "ab"), evidence("abc", "ad")) == []
    assert widened(evidence("a", "b"), evidence("ac", "ad")) == ["`m.py:run` has a new call"]


def test_the_check_that_is_named_is_the_one_that_was_lost(facts):
    source = "def check(): raise ValueError\ndef run():\n    a and check()\n    b and check()"
    [fact] = facts(source, ("b and ", ""))
    assert fact == "`m.py:run` no longer checks `if b` before the call"


def test_a_function_that_is_gone_was_not_renamed_to_a_parameter(facts):
    source = "def valid(x): ...\ndef check(x, given):\n    if valid(x): raise ValueError"
    [fact] = facts(source, ("def valid(x): ...\n", ""), ("if valid", "if given"))
    assert "`if valid(x)`" in fact


def test_checks_may_be_reordered_along_with_the_parameters(facts):
    source = "def check(a, b):\n    if a: return\n    if b: return\n    raise ValueError"
    swap = ("a: return\n    if b", "b: return\n    if a")
    assert facts(source, ("(a, b)", "(b, c, a)"), swap) == []


def test_a_local_that_is_tested_twice_keeps_both_origins(scanned):
    body = "n = one()\n if n > 1: return\n n = two()\n if n > 2: raise ValueError"
    [site] = scanned(f"def f():\n {body}").sites
    assert site.evidence.names == {"n": "one(), two()"}


CITED = """
class Parser:
    def validate(self): ...
    def parse(self):
        self.validate()
def evaluate(): ...
def spin_up():
    spin_up()
"""


@pytest.mark.parametrize(
    ("rationale", "cited"),
    [
        ("validate runs first.", ("validate",)),
        ("`Parser.validate` and self.validate() do", ("Parser.validate", "self.validate")),
        ("Lexer.validate and len() are not ours", ()),
        ("other.spin_up() is in another module, unlike m.spin_up()", ("m.spin_up",)),
        ("We evaluate nothing before we parse", ()),
        ("evaluate() and `parse` and spin_up do", ("evaluate", "parse", "spin_up")),
    ],
)
def test_citations(scanned, rationale, cited):
    assert citations(scanned(CITED), rationale) == cited


def test_a_citation_is_remembered_until_the_prose_drops_it(scanned):
    found = scanned(CITED)
    assert citations(found, "gone checks it", ["gone", "dropped"]) == ("gone",)


def test_a_cited_function_has_to_exist_and_be_called_by_another(scanned):
    found = scanned(CITED)
    assert broken_citation(found, "Parser.validate") is None
    assert broken_citation(found, "gone") == "`gone` no longer exists"
    assert broken_citation(found, "spin_up") == "nothing calls `spin_up`"


def test_one_of_the_functions_with_a_cited_name_is_enough(scanned):
    assert broken_citation(scanned(CITED + "def validate(): ..."), "validate") is None
