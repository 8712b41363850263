"""A small program with one site, written out as Python or as Go, and the edits made to it."""

import random
from dataclasses import dataclass, field, replace

SITE = "the site"
TESTS = {
    "equal": ("{op} == {n}", "{op} == {n}"),
    "typed": ("isinstance({op}, T{n})", "isT{n}({op})"),
    "ranged": ("{op} > {n} and {size} < 9", "{op} > {n} && {size} < 9"),
}


@dataclass(frozen=True)
class Caller:
    name: str
    # The numbers in its earlier exits, and in the `if` around each of its calls.
    checks: tuple[int, ...]
    calls: tuple[int | None, ...]
    passes_it: bool = False


@dataclass(frozen=True)
class Program:
    language: str
    # "chain", "switch", or "run": one `if` after another.
    shape: str
    test: str
    # "arm" (the one numbered 1), "default" or "after".
    position: str
    arms: tuple[int, ...]
    exits: tuple[int, ...]
    guard: int | None
    callers: tuple[Caller, ...]
    guarded_name: str = "size"
    names: dict[str, str] = field(default_factory=lambda: {x: x for x in ("op", "size", "other")})
    layout: int = 0

    @property
    def file_name(self):
        return f"m.{'py' if self.language == 'python' else 'go'}"

    @property
    def text(self):
        return (_Python if self.language == "python" else _Go)(self).text()


def generate(chance: random.Random, language: str) -> Program:
    shape = chance.choice(["chain", "switch", "run"])
    test = chance.choice(["equal", "typed"] if shape == "run" else list(TESTS))
    return Program(
        language,
        shape,
        "equal" if (language, shape) == ("go", "run") else test,
        chance.choice(["arm", "after"] if shape == "run" else ["arm", "default", "after"]),
        tuple(chance.sample(range(1, 5), 4)),
        tuple(chance.sample(range(10, 20), chance.randint(1, 3))),
        20,
        tuple(
            Caller(f"caller{n}", (30 + chance.randrange(3),), (40,) + (None,) * chance.randrange(2))
            for n in range(chance.randint(2, 3))
        ),
    )


def _inserted(items, item, chance):
    at = chance.randint(0, len(items))
    return (*items[:at], item, *items[at:])


def _with_caller(program, **changes):
    return replace(program, callers=(replace(program.callers[0], **changes), *program.callers[1:]))


def _fresh(chance):
    return chance.randrange(100, 10**9)


def _renamed_local(program, chance):
    name = chance.choice(list(program.names))
    return replace(program, names=program.names | {name: f"v{_fresh(chance)}"})


HARMLESS = {
    "reformat and comment": lambda p, c: replace(p, layout=_fresh(c)),
    "rename a local": _renamed_local,
    "swap two names": lambda p, c: replace(
        p, names=p.names | {"op": p.names["size"], "size": p.names["op"]}
    ),
    "rename a caller": lambda p, c: _with_caller(p, name=f"renamed{_fresh(c)}"),
    "reorder arms": lambda p, c: replace(p, arms=tuple(c.sample(p.arms, len(p.arms)))),
    "reorder callers": lambda p, c: replace(p, callers=p.callers[::-1]),
    "add an arm": lambda p, c: replace(p, arms=_inserted(p.arms, _fresh(c), c)),
    "add an early exit": lambda p, c: replace(p, exits=_inserted(p.exits, _fresh(c), c)),
    "add a caller's check": lambda p, c: _with_caller(
        p, checks=_inserted(p.callers[0].checks, _fresh(c), c)
    ),
    "remove a caller": lambda p, c: replace(p, callers=p.callers[:-1] or p.callers),
}

WIDENING = {
    "add a caller": lambda p, c: replace(p, callers=(*p.callers, replace(p.callers[0], name="x"))),
    "add a call": lambda p, c: _with_caller(p, calls=(*p.callers[0].calls, 40)),
    "pass it as a value": lambda p, c: _with_caller(p, passes_it=True),
    "remove the guard": lambda p, c: replace(p, guard=None),
    "change the guard": lambda p, c: replace(p, guard=21),
    "guard another local": lambda p, c: replace(p, guarded_name="other"),
    "remove an exit": lambda p, c: replace(p, exits=p.exits[1:]),
    "change an exit": lambda p, c: replace(p, exits=(_fresh(c), *p.exits[1:])),
    "remove a caller's check": lambda p, c: _with_caller(p, checks=()),
    "change a caller's check": lambda p, c: _with_caller(p, checks=(_fresh(c),)),
    "unguard a call": lambda p, c: _with_caller(p, calls=(None, *p.callers[0].calls[1:])),
}

# These widen the way to a default arm, and to the code after the arms.
WIDENING_THE_REST = {
    "remove an arm": lambda p, c: replace(p, arms=p.arms[1:]),
    "change an arm": lambda p, c: replace(p, arms=(_fresh(c), *p.arms[1:])),
}


def _indented(lines):
    return [f"    {line}" for line in lines]


class _Writer:
    def __init__(self, program):
        self.program = program
        self.names = program.names
        self.chance = random.Random(program.layout)

    def restyled(self, *choices):
        return self.chance.choice(choices) if self.program.layout else choices[0]

    def test(self, number):
        template = TESTS[self.program.test][self.program.language == "go"]
        return template.format(n=number, **self.names)

    def site(self):
        guard = f"{self.names[self.program.guarded_name]} != {self.program.guard}"
        return self.when(guard, [self.ERROR]) if self.program.guard else [self.ERROR]

    def arm(self, number):
        is_the_site = self.program.position == "arm" and number == 1
        return [*(self.site() if is_the_site else []), self.RETURN]

    def body(self):
        program = self.program
        exits = [self.when(f"{self.names['size']} < {n}", [self.RETURN]) for n in program.exits]
        default = self.site() if program.position == "default" else None
        if program.shape == "run":
            arms = [line for n in program.arms for line in self.when(self.test(n), self.arm(n))]
        else:
            arms = getattr(self, program.shape)(default)
        after = self.site() if program.position == "after" else []
        return [*(line for lines in exits for line in lines), *arms, *after, self.RETURN]

    def caller(self, caller):
        op = self.names["op"]
        lines = [x for n in caller.checks for x in self.when(f"{op} < {n}", [self.RETURN])]
        for number in caller.calls:
            call = [f"check({op}, {op})"]
            lines += self.when(f"{op} != {number}", call) if number else call
        return [*lines, *["keep(check)"] * caller.passes_it, self.RETURN]


class _Python(_Writer):
    ERROR = f"raise ValueError({SITE!r})"
    RETURN = "return None"

    def when(self, test, lines, word="if"):
        test = self.restyled(test, f"({test})", f"(  # why\n  {test.replace(' ', '  ')}\n)")
        return [f"{word} {test}:{self.restyled('', '  # note')}", *_indented(lines)]

    def chain(self, default):
        first, *others = self.program.arms
        lines = self.when(self.test(first), self.arm(first))
        lines += [line for n in others for line in self.when(self.test(n), self.arm(n), "elif")]
        return [*lines, "else:", *_indented(default)] if default else lines

    def switch(self, default):
        lines = []
        for n in self.program.arms:
            patterns = {"equal": n, "typed": f"T{n}()", "ranged": f"_ if {self.test(n)}"}
            lines += [f"case {patterns[self.program.test]}:", *_indented(self.arm(n))]
        lines += ["case _:", *_indented(default)] if default else []
        return [f"match {self.names['op']}:", *_indented(lines)]

    def text(self):
        op, size, other = self.names.values()
        sizes = [f"{size} = len(items)", f"{other} = len(items) "]
        lines = [f"def check({op}, items):", *_indented([*sizes, *self.body()])]
        for caller in self.program.callers:
            lines += [self.restyled("", "# A caller.\n"), f"def {caller.name}({op}):"]
            lines += _indented(self.caller(caller))
        return "\n".join(lines) + "\n"


class _Go(_Writer):
    ERROR = f'return errors.New("{SITE}")'
    RETURN = "return nil"

    def when(self, test, lines):
        spread = test.replace("(", "(\n").replace(")", ",\n)").replace("&& ", "&& // why\n")
        test = self.restyled(test, f"({test})", test.replace(" < ", "< /* why */ "), spread)
        return [f"if {test} {{{self.restyled('', ' // note')}", *_indented(lines), "}"]

    def chain(self, default):
        lines = []
        for n in self.program.arms:
            first, *rest = self.when(self.test(n), self.arm(n))
            lines = [*lines[:-1], f"}} else {first}" if lines else first, *rest]
        return [*lines[:-1], "} else {", *_indented(default), "}"] if default else lines

    def switch(self, default):
        op, kind = self.names["op"], self.program.test
        subject = {"equal": op, "typed": f"{op}.(type)", "ranged": ""}[kind]
        lines = [f"switch {subject} {{"]
        for n in self.program.arms:
            label = {"equal": n, "typed": f"T{n}", "ranged": self.test(n)}[kind]
            lines += [f"case {label}:{self.restyled('', ' // note')}", *_indented(self.arm(n))]
        return [*lines, *(["default:", *_indented(default)] if default else []), "}"]

    def text(self):
        op, size, other = self.names.values()
        lines = ["package m", 'import "errors"', f"func check({op} int, items []int) error {{"]
        lines += [
            *_indented([f"{size} := len(items)", f"{other} := len(items)", *self.body()]),
            "}",
        ]
        for caller in self.program.callers:
            lines += [self.restyled("", "// A caller."), f"func {caller.name}({op} int) error {{"]
            lines += [*_indented(self.caller(caller)), "}"]
        return "\n".join(lines) + "\n"
