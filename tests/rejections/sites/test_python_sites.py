from hashlib import sha256

import pytest


def messages(found):
    return [site.message for site in found.sites]


def test_a_key_is_the_path_the_function_and_a_hash_of_the_message(scanned):
    found = scanned(
        """
        class Parser:
            def parse(self, x):
                def inner():
                    raise ValueError("bad")
                if x:
                    raise ValueError("bad")
                raise TypeError("bad")
        EMPTY = ValueError("bad")
        raise ValueError("bad")
        """
    )
    digest = sha256(b"bad").hexdigest()[:8]
    assert [(site.key, site.line, site.kind) for site in found.sites] == [
        (f"m.py:Parser.parse.inner#{digest}", 4, "raise"),
        (f"m.py:Parser.parse#{digest}", 6, "raise"),
        (f"m.py:Parser.parse#{digest}-2", 7, "raise"),
        (f"m.py:EMPTY#{digest}", 8, "built"),
        (f"m.py:<module>#{digest}", 9, "raise"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message", "fragments"),
    [
        ("'a' 'b'", "ab", ("ab",)),
        ("b'bytes'", "bytes", ("bytes",)),
        ("f'got {x!r:>{x}} at {x.y}'", "got {} at {}", ("got ", " at ")),
        ("f'{{set}} {x}'", "{set} {}", ("{set} ",)),
        ("f'{BAD}: {x}'", "bad: {}", ("bad: ",)),
        ("'%s is 5%% of %(n)-3.1f' % x", "{} is 5% of {}", (" is 5% of ",)),
        ("'100% sure'", "100% sure", ("100% sure",)),
        ("'{0} {{x}} {n:{w}}'.format(x)", "{} {x} {}", (" {x} ",)),
        ("'no ' + x + BAD", "no {}bad", ("no ", "bad")),
        ("_('no %s') % x", "no {}", ("no ",)),
        ("TABLE['empty']", "is empty", ("is empty",)),
        ("Codes.LATE.value", "too late", ("too late",)),
        ("describe(x)", "cannot use {}", ("cannot use ",)),
        ("404, detail='gone'", "gone", ("gone",)),
        ("x, code='invalid'", "ValueError", ()),
        ("'b' if x else 'a'", "a | b", ()),
        ("x or BAD", "bad", ()),
        ("x.decode()", "ValueError", ()),
        ("LOOP", "ValueError", ()),
        (r"'\ud800'", r"\ud800", (r"\ud800",)),
        ("", "ValueError", ()),
    ],
)
def test_messages(scanned, arguments, message, fragments):
    [site] = scanned(
        f"""
        BAD = "bad"
        TABLE = {{"empty": "is empty"}}
        LOOP = BACK
        BACK = LOOP
        class Codes(Enum):
            LATE = "too late"
            def decode(self):
                return "not this one"
        def describe(value):
            return f"cannot use {{value}}"
        def f(x):
            raise ValueError({arguments})
        """
    ).sites
    assert (site.message, site.fragments) == (message, fragments)


@pytest.mark.parametrize(
    ("imported", "name"),
    [
        ("from . import texts", "texts.BAD"),
        ("from .texts import BAD as WORSE", "WORSE"),
        ("from ..calc.texts import BAD", "BAD"),
        ("from app.calc.texts import *", "BAD"),
        ("from app.calc import BAD", "BAD"),
        ("import app.calc.texts", "app.calc.texts.BAD"),
        ("import app.calc.texts as t", "t.Texts.BAD"),
    ],
)
def test_constants_come_from_other_modules_even_outside_the_sources(scanned, imported, name):
    files = {
        "src/app/__init__.py": "",
        "src/app/calc/__init__.py": "from .texts import BAD",
        "src/app/calc/texts.py": "BAD = 'bad {}'\nclass Texts:\n    BAD = BAD",
        "src/app/calc/main.py": f"{imported}\ndef f(x):\n    raise ValueError({name}.format(x))",
    }
    assert messages(scanned(files, ("src/app/calc/main.py",))) == ["bad {}"]


def test_the_root_may_be_the_package_itself(scanned):
    files = {"__init__.py": "", "texts.py": "BAD = 'bad'"}
    files["m.py"] = "from project.texts import BAD\nraise ValueError(BAD)"
    assert messages(scanned(files)) == ["bad"]


def test_a_module_is_not_mistaken_for_a_sibling_of_the_same_name(scanned):
    files = {
        "app/__init__.py": "",
        "app/errno.py": "BAD = 'ours'",
        "app/main.py": "import errno\nraise OSError(errno.BAD)",
    }
    assert messages(scanned(files)) == ["OSError"]


def test_a_local_holds_what_was_last_assigned_on_the_way(scanned):
    found = scanned(
        """
        message = "global"
        def f(x, message):
            if x == 0:
                raise ValueError(message)
            message = "first"
            if x == 1:
                message = "second"
                message += f" {x}"
                raise ValueError(message)
            if x == 2:
                raise ValueError(message)
            if x == 3:
                message = "third"
            if x == 4:
                raise ValueError(message)
            for each in x:
                if each:
                    raise ValueError(message)
                message = each
        """
    )
    assert messages(found) == ["ValueError", "second {}", "first", "first | third", "ValueError"]


def test_a_constant_that_a_subclass_overrides_gives_no_fragments(scanned):
    found = scanned(
        """
        class Base:
            FIXED = "fixed"
            OPEN = "open"
        class Middle(Base):
            def f(self):
                raise ValueError(self.FIXED)
            def g(self):
                raise ValueError(self.OPEN)
        class Leaf(Middle):
            OPEN = "other"
        """
    )
    assert [(x.message, x.fragments) for x in found.sites] == [("fixed", ("fixed",)), ("open", ())]


def test_every_raise_is_a_site_or_has_a_reason(scanned):
    found = scanned(
        """
        class Stop(Exception): ...
        class Point: ...
        KEPT = Stop("kept")
        def make():
            return Stop("made")
        def f(x, kind):
            match x:
                case 1: raise
                case 2: raise x
                case 3: raise KEPT
                case 4: raise make()
                case 5: raise Stop
                case 6: raise kind("any type")
                case 7: raise x.error(Stop, x)
                case 8: raise Stop("traced").with_traceback(x)
                case 9: raise Stop("left") if kind else Stop("right")
                case 10: raise make("told")
            Point("no"), DeprecationWarning("no"), logging.error("no"), x.exception("no")
            error = Stop("held")
            if x: raise error
            error = x.failure()
            raise error
        """
    )
    assert [(site.line, site.error, site.message) for site in found.sites] == [
        (3, "Stop", "kept"),
        (5, "Stop", "made"),
        (12, "Stop", "Stop"),
        (13, "Exception", "any type"),
        (14, "Stop", "Stop"),
        (15, "Stop", "traced"),
        (16, "Stop", "left"),
        (16, "Stop", "right"),
        (17, "make", "told"),
        (19, "Stop", "held"),
        (22, "failure", "(text not known)"),
    ]
    assert [each.line for each in found.left_out] == [8, 9, 10, 11, 16, 20]
    assert "`make` builds" in found.left_out[3].reason


def test_errors_keeps_subclasses_and_whatever_may_be_one(scanned):
    files = {
        "errors.py": "class Base(Exception): ...\nclass Halt(Base): ...\nAlias = Halt",
        "m.py": """
            from errors import Alias, Halt as Renamed
            def f(kind):
                yield Renamed("built")
                if kind == 1: raise Alias("alias")
                if kind == 2: raise KeyError("builtin subclass")
                if kind == 3: raise kind("unknown")
                raise TypeError("other")
            """,
    }
    found = scanned(files, ("m.py",), errors=("errors.Base", "LookupError"))
    assert messages(found) == ["built", "alias", "builtin subclass", "unknown"]
    assert ["`TypeError`" in each.reason for each in found.left_out] == [True]


def test_a_listed_type_is_an_error_whatever_its_name_and_bases(scanned):
    source = "class Refusal: ...\ndef f():\n    return Refusal('no')"
    assert messages(scanned(source)) == []
    assert messages(scanned(source, errors=("Refusal",))) == ["no"]


def test_a_raise_is_a_site_unless_all_that_it_may_call_builds_a_known_error(scanned):
    found = scanned(
        """
        class Known:
            def failure(self): return ValueError("known")
        class Unknown:
            def failure(self): return self.kind()
        def f(x):
            raise x.failure()
        """
    )
    assert messages(found) == ["known", "(text not known)"]


def test_a_value_that_every_branch_replaces_is_no_message(scanned):
    body = "m = 'a'\n    if x: m = 'b'\n    else: m = 'c'\n    raise ValueError(m)"
    assert messages(scanned(f"def f(x):\n    {body}")) == ["b | c"]


def test_helpers_are_sites_whatever_the_prefix(scanned):
    found = scanned(
        """
        from util import fail as stop
        class Parser:
            def f(self, x):
                if x == 1: raise ValueError("calc: kept")
                if x == 2: raise ValueError("other: left out")
                if x == 3: raise ValueError(x)
                if x == 4: stop("renamed")
                if x == 5: log.complain("someone else's")
                raise self.complain(x.position, f"bad {x}")
        """,
        prefix="calc: ",
        helpers=("fail", "Parser.complain"),
    )
    assert [(site.kind, site.message) for site in found.sites] == [
        ("raise", "calc: kept"),
        ("helper", "renamed"),
        ("helper", "bad {}"),
    ]
    assert [each.line for each in found.left_out] == [5, 6]


@pytest.mark.parametrize(
    "statement",
    [
        "x = [ValueError('here') for _ in y]",
        "x = lambda a=ValueError('here'): a",
        "x = {1: {**y, 2: ValueError('here')}}",
        "x[ValueError('here')] += 1",
        "with y(ValueError('here')): pass",
        "while y(k=ValueError('here')): pass",
        "for x in y: pass\nelse: raise ValueError('here')",
        "try: pass\nexcept* OSError: raise ValueError('here')",
        "try: pass\nfinally: raise ValueError('here')",
        "try: pass\nexcept y(ValueError('here')): pass",
        "assert x, ValueError('here')",
        "raise x from ValueError('here')",
        "isinstance(x, y(ValueError('here')))",
        "ValueError('here').args[0].upper()",
        "x = (z := ValueError('here'))",
        "class C(Base, k=ValueError('here')): pass",
        "@y(ValueError('here'))\nasync def f(): pass",
        "async def f():\n    async with x:\n        async for z in y: raise ValueError('here')",
        "def f():\n    return\n    raise ValueError('here')",
        "match x:\n    case _: raise ValueError('here')",
    ],
)
def test_no_kind_of_statement_hides_a_site(scanned, statement):
    assert messages(scanned(statement.encode())) == ["here"]


@pytest.mark.parametrize(
    ("source", "errors"),
    [
        (
            "class Stop(Exception):\n def __init__(self): self.why = KeyError()\nraise Stop()",
            ["KeyError", "Stop"],
        ),
        (
            "def make(x):\n if x: raise KeyError\n return x.error\nraise make(y)",
            ["KeyError", "make"],
        ),
        ("def f(kind): raise kind(KeyError)", ["Exception"]),
        ("raise make('KeyError')", ["make"]),
        ("fail(KeyError, 'no')", ["fail"]),
    ],
)
def test_the_type_of_a_site_is_not_taken_from_an_error_nearby(scanned, source, errors):
    assert [site.error for site in scanned(source, helpers=("fail",)).sites] == errors
