"""The routes of a Django project."""

from __future__ import annotations

import inspect
import re
from importlib import import_module
from itertools import count, islice
from typing import Any, Iterator

from .route_rows import Row

_MOST_ALTERNATIVES = 200
_CONVERTED = r"<(?:[^>:]+:)?([^>]+)>"
# The start or end of a group, or else an escape or a set, in which a bracket is neither.
_BRACKET = r"\((?:\?P<(\w+)>|\?)?|\)|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]"


def django_routes(
    entries: list[Any], prefix: str = "/", outer: tuple[str, ...] = (), role: str = "own"
) -> Iterator[Row]:
    for entry in entries:
        forms = _forms(entry.pattern)
        if not forms:
            yield "*", prefix + "{path}", (*outer, ".*"), "mount", False
        for index, (path, patterns) in enumerate(forms):
            # An optional part gives several forms of one route. The admin is not the project's.
            is_implied = index or getattr(entry, "app_name", "") == "admin" or "{format}" in path
            own = "implied" if is_implied else role
            if hasattr(entry, "url_patterns"):
                yield from django_routes(entry.url_patterns, prefix + path, outer + patterns, own)
                continue
            methods = _methods(entry.callback)
            for method in methods:
                is_added = method in ("HEAD", "OPTIONS") and len(methods) > 1
                yield method, prefix + path, outer + patterns, "implied" if is_added else own, True


def _forms(pattern: Any) -> list[tuple[str, tuple[str, ...]]]:
    """The paths that a pattern stands for. None, if Django cannot reverse it either."""
    written = str(pattern)
    if type(pattern).__name__ != "RegexPattern":
        names = re.findall(_CONVERTED, written)
        patterns = tuple(pattern.converters[name].regex for name in names)
        return [(re.sub(_CONVERTED, r"{\1}", written), patterns)]
    forms = [_regex_forms(each) for each in islice(_alternatives(written), _MOST_ALTERNATIVES + 1)]
    is_complete = all(forms) and len(forms) <= _MOST_ALTERNATIVES
    return [form for each in forms for form in each] if is_complete else []


def _alternatives(written: str) -> Iterator[str]:
    """`^(?:a|b)/$` as `^(?:a)/$` and `^(?:b)/$`, and `(?:a)?` as `(?:)` and `(?:a)`.

    Django's `normalize` cannot read a `|`, and leaves out an optional group.
    """
    # For the whole expression and each open group: how it opens, and where its branches start.
    opened = [("(?:", [0])]
    for token in re.finditer(rf"\(\?:|\||{_BRACKET}|\Z", written):
        if token[0].startswith("("):
            opened.append((token[0], [token.end()]))
        elif token[0] == "|":
            opened[-1][1].append(token.end())
        elif token[0] in (")", ""):
            is_plain = all(opener == "(?:" for opener, _ in opened)
            starts = opened.pop()[1]
            before, after = written[: starts[0]], written[token.start() :]
            ends = [start - 1 for start in starts[1:]] + [token.start()]
            branches = [written[start:end] for start, end in zip(starts, ends)]
            if after.startswith(")?"):
                branches, after = ["", *branches], ")" + after[1:].lstrip("?")
            if is_plain and len(branches) > 1 and not after.startswith((")*", ")+", "){")):
                for branch in branches:
                    yield from _alternatives(before + branch + after)
                return
    yield written


def _regex_forms(written: str) -> list[tuple[str, tuple[str, ...]]]:
    # `normalize` would drop a last slash that is optional, and with it the longer form.
    forms = import_module("django.utils.regex_helper").normalize(re.sub(r"/\?\$$", "/$", written))
    if forms == [("", [])] and written.strip("^$"):
        return []
    groups = _groups(written)
    return [
        (
            re.sub(r"%\((\w+)\)s", r"{\1}", form),
            tuple(groups.get(name, "[^/]+") for name in re.findall(r"%\((\w+)\)s", form)),
        )
        for form, _ in forms
    ]


def _groups(written: str) -> dict[str, str]:
    """The expression in each outermost group that captures, by the name that `normalize` gives."""
    groups, opened, unnamed = {}, [], count()
    for token in re.finditer(_BRACKET, written):
        if token[0].startswith("("):
            opened.append(token)
        elif token[0] == ")":
            start = opened.pop()
            if start[0] != "(?" and all(each[0] == "(?" for each in opened):
                name = start[1] or f"_{next(unnamed)}"
                inner = written[start.end() : token.start()]
                # The expression is used apart from the groups that it might refer to or clash with.
                if not re.search(r"\\[1-9]|\(\?P=|\(\?\(", inner):
                    groups[name] = re.sub(r"\(\?P<\w+>", "(", inner)
    return groups


def _methods(view: Any) -> list[str]:
    kind = getattr(view, "view_class", None) or getattr(view, "cls", None)
    if kind is not None:
        # A viewset of Django REST framework maps methods to actions.
        actions = getattr(view, "actions", None) or {}
        names = [name for name in kind.http_method_names if name in actions or hasattr(kind, name)]
        if "get" in names and "head" in kind.http_method_names:
            names.append("head")
        return [name.upper() for name in dict.fromkeys(names)]
    while inspect.isfunction(view):
        # `require_http_methods` keeps its list only in a closure.
        cells = dict(zip(view.__code__.co_freevars, view.__closure__ or ()))
        if "request_method_list" in cells:
            return list(cells["request_method_list"].cell_contents)
        view = getattr(view, "__wrapped__", None)
    return ["*"]
