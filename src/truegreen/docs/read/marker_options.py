"""A block's options: those of the config, overridden by those in its marker."""

import re
from typing import Any, get_args

from msgspec.structs import replace

from truegreen.core.durations import Duration
from truegreen.core.globs import path_matcher
from truegreen.core.wording import nearest
from truegreen.docs.model import RecipeOptions
from truegreen.docs.settings import DocsSettings, MarkerSettings, Match

_LISTS = ("ignore", "unordered", "carry")
_CHOICES = {"match": get_args(Match), "response": ("none", "text")}
_OPTION = (
    r"""\s*([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|((?>[^\s,"']+|,\s*(?![\w-]+\s*=))*+)))?[\s,]*"""
)


def page_options(settings: DocsSettings, path: str) -> RecipeOptions:
    options = RecipeOptions(settings.match, settings.ignore, settings.unordered, settings.carry)
    for page in settings.pages:
        if path_matcher(page.globs)(path):
            options = with_settings(options, page)
    return options


def with_settings(options: RecipeOptions, table: MarkerSettings) -> RecipeOptions:
    """`options`, with those that an entry of `[[docs.pages]]` or `[[docs.steps]]` sets."""
    given = {name: getattr(table, name) for name in RecipeOptions.__struct_fields__}
    return _with(options, {name: value for name, value in given.items() if value})


def marker_options(written: str, options: RecipeOptions) -> RecipeOptions:
    """Apply the options in a marker to `options`. Raises `ValueError` for a bad one."""
    given: dict[str, Any] = {}
    written = written.strip().removeprefix(":")
    position = 0
    while position < len(written):
        found = re.compile(_OPTION).match(written, position)
        if found is None:
            raise ValueError(f"cannot read the options from `{written[position:][:40].strip()}` on")
        name = found[1].lower()
        if name in given:
            raise ValueError(f"`{name}` is given twice")
        given[name] = _value(name, (found[2] or found[3] or found[4] or "").strip())
        position = found.end()
    return _with(options, given)


def _value(name: str, text: str) -> Any:
    if name not in RecipeOptions.__struct_fields__:
        closest = nearest(name, RecipeOptions.__struct_fields__)
        raise ValueError(f"unknown option `{name}`; the nearest known option is `{closest}`")
    if name == "unordered" and text.lower() in ("", "true", "yes", "all", "*"):
        return True
    if not text:
        raise ValueError(f"`{name}` needs {'a reason' if name == 'skip' else 'a value'}")
    if name in _LISTS:
        return tuple(text.replace(",", " ").split())
    if name in _CHOICES and text.lower() not in _CHOICES[name]:
        raise ValueError(f"`{name}` is one of {', '.join(_CHOICES[name])}, not `{text}`")
    if name == "stream":
        if not re.fullmatch("[1-9][0-9]{0,8}", text):
            raise ValueError(f"`stream` is a number of lines or events, not `{text}`")
        return int(text)
    return Duration.parse(text) if name == "retry" else text.lower() if name in _CHOICES else text


def _with(options: RecipeOptions, given: dict[str, Any]) -> RecipeOptions:
    """Apply `given` to `options`. Lists of keys add up, and any other value is replaced."""
    for name in _LISTS:
        before = getattr(options, name)
        if isinstance(given.get(name), tuple):
            given[name] = True if before is True else (*(before or ()), *given[name])
    return replace(options, **given)
