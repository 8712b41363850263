"""truegreen's own config, as the base has it."""

from contextlib import suppress

from msgspec.structs import replace

from truegreen.core.config import Config, parse_toml
from truegreen.core.findings import Refusal
from truegreen.verify.comparison.edits import read_blobs
from truegreen.verify.settings import read_settings
from truegreen.verify.toolchains.manifests import table_in
from truegreen.verify.tree import SourceTree

_FILES = ("truegreen.toml", "pyproject.toml")


def config_on_base(tree: SourceTree, base: str, changed: set[str]) -> Config:
    """If the base's config is broken, it holds nobody to anything, and the defaults apply."""
    paths = [tree.prefix + name for name in _FILES]
    if changed.isdisjoint(paths):
        return tree.config
    own, shared = read_blobs(tree.top, base, paths)
    with suppress(Refusal):
        name, text = (_FILES[0], own) if own is not None else (_FILES[1], shared or "")
        table = parse_toml(text, name)
        table = table if own is not None else table_in(table, "tool", "truegreen") or {}
        if isinstance(table.get("verify", {}), dict):
            config = Config(tree.config.root, table, name, text if table else "")
            read_settings(config)
            return _with_timeouts_of(config, tree.config)
    return Config(tree.config.root)


def _with_timeouts_of(config: Config, now: Config) -> Config:
    """A longer timeout weakens no check, and the new code may need it."""

    def merged(old: dict[str, object], new: dict[str, object]) -> dict[str, object]:
        tables = {
            key
            for each in (old, new)
            for key in each
            if key not in ("env", "args") and table_in(each, key)
        }
        inner = {key: merged(table_in(old, key) or {}, table_in(new, key) or {}) for key in tables}
        kept = {key: value for key, value in (old | inner).items() if key != "timeout"}
        return kept | ({"timeout": new["timeout"]} if "timeout" in new else {})

    verify = merged(config.table.get("verify", {}), now.table.get("verify", {}))
    # A step that only the change has keeps nothing but its timeout.
    steps = table_in(verify, "steps") or {}
    verify["steps"] = {name: step for name, step in steps.items() if "command" in step}
    return replace(config, table=config.table | {"verify": verify})
