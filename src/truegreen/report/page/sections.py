"""The sections of the page that draw a gate's own fields."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from typing import Any

from truegreen.core.wording import counted
from truegreen.report.elements import Markup, element
from truegreen.report.page.parts import code, evidence, folded, label, shares, table

Fields = dict[str, Any]

_RECORD = ("stream", "head", "tree", "base", "time", "reason")
_DUE_SOON = 14


def _recipes(extra: Fields) -> object:
    pages = groupby(extra["recipes"], key=lambda each: each["path"])
    return [
        shares(Counter(each["outcome"] for each in extra["recipes"])),
        [(element("h3", code(path)), list(map(_recipe, recipes))) for path, recipes in pages],
    ]


def _recipe(recipe: Fields) -> Markup:
    command = recipe["command"]
    line = element("span", f"line {recipe['line']}", class_="quiet")
    exchange = [evidence(part, recipe[part]) for part in ("request", "response")]
    return folded(
        [label(recipe["outcome"]), " ", line, " ", element("code", command, class_="brief")],
        evidence("command", command),
        element("div", exchange, class_="pair"),
        evidence("diff", recipe["diff"]),
        is_open=recipe["outcome"] in ("fail", "unmeasured"),
    )


def _routes(extra: Fields) -> object:
    routes = sorted(extra["routes"], key=lambda each: each["exercised"])
    states = ["exercised" if each["exercised"] else "not exercised" for each in routes]
    rows = [
        (label(state), code(each["method"]), code(each["path"]))
        for state, each in zip(states, routes, strict=True)
    ]
    return shares(Counter(reversed(states))), table(("Coverage", "Method", "Path"), rows)


def _steps(extra: Fields) -> object:
    record = [
        element("div", element("dt", name.replace("_", " ")), element("dd", code(extra[name])))
        for name in _RECORD
        if extra.get(name) is not None
    ]
    rows = [
        (
            label(each["status"]),
            each["name"],
            each["toolchain"],
            None if each["folder"] == "." else code(each["folder"]),
            f"{each['seconds']:.1f}s",
            each["summary"],
            code("\n".join(each["commands"])),
        )
        for each in extra["steps"]
    ]
    headings = ("Status", "Step", "Toolchain", "Folder", "Time", "Result", "Commands")
    return element("dl", record, class_="record"), table(headings, rows)


def _cases(extra: Fields) -> object:
    cases = sorted(extra["cases"], key=lambda each: each["verdict"] == "parity")
    rows = [
        (
            label(each["verdict"]),
            code(each["site"]),
            code(each["trigger_query"]),
            each["endpoint"],
            each["subject"],
            each["reference"],
        )
        for each in cases
    ]
    headings = ("Verdict", "Site", "Trigger", "Endpoint", "Subject", "Reference")
    return shares(Counter(each["verdict"] for each in extra["cases"])), table(headings, rows)


def _catalogue(extra: Fields) -> object:
    """A scan has sites and no classes."""
    if "classes" not in extra:
        return _sites(extra["sites"])
    groups = [
        folded(
            [label(name), " ", counted(count, "site")],
            _sites([each for each in extra["sites"] if each["class"] == name]),
            is_open=name in ("unclassified", "divergence"),
        )
        for name, count in extra["classes"].items()
        if count
    ]
    return shares(extra["classes"]), groups


def _sites(sites: list[Fields]) -> Markup:
    rows = [
        (
            code(each["site"]),
            each["line"],
            each["message"],
            code(each.get("trigger_query")),
            each.get("rationale"),
            each.get("tracking_issue"),
        )
        for each in sites
    ]
    return table(("Site", "Line", "Message", "Trigger", "Rationale", "Tracked as"), rows)


def _debts(extra: Fields) -> object:
    debts = sorted(extra["debts"], key=lambda each: _days(each["days_left"]))
    rows = [
        (_time_left(each["days_left"]), each["id"], code(each["path"]), each["since"])
        for each in debts
    ]
    return table(("Time left", "Item", "Written in", "Since"), rows)


def _days(left: int | None) -> int:
    """A debt whose date cannot be read has expired."""
    return -1 if left is None else left


def _time_left(left: int | None) -> Markup:
    if (days := _days(left)) < 0:
        return label("expired")
    tone = "unsure" if days <= _DUE_SOON else "plain"
    return element("span", counted(days, "day"), class_=f"label {tone}")


# The title, the field that the section needs, and what draws it.
ALL: list[tuple[str, str, Callable[[Fields], object]]] = [
    ("Steps", "steps", _steps),
    ("Recipes", "recipes", _recipes),
    ("Routes", "routes", _routes),
    ("Parity", "cases", _cases),
    ("Catalogue", "sites", _catalogue),
    ("Debts", "debts", _debts),
]
