"""Refuses a name in `errors` or `helpers` that would hide sites because it is misspelt."""

import builtins
from collections.abc import Iterator

from truegreen.core.config import Config
from truegreen.core.wording import nearest
from truegreen.rejections.scan_report import idle_helpers
from truegreen.rejections.settings import HeadSettings
from truegreen.rejections.sites import Scan
from truegreen.rejections.sites.source_files import files_naming
from truegreen.source.model import last_name


def refuse_misspelt_names(
    config: Config, name: str, head: HeadSettings, found: Scan, loses_entries: bool
) -> None:
    """A name counts as misspelt if it may have cost a site, and no source file holds it."""
    left_out = {each.error for each in found.left_out if each.error}
    for key, word in _suspects(head, found, loses_entries):
        if not any(files_naming(config.root, word, found.files)):
            closest = nearest(word, left_out) if key == "errors" else None
            fix = f"correct it{f', perhaps to `{closest}`' if closest else ''}, or remove it"
            if key == "errors":
                fix += "; a type that only a library raises belongs in the subject's `rejects`"
            message = f"`{key}` lists `{word}`, but no source file of the project has that name"
            raise config.refusal(f"rejections.heads.{name}.{key}", message, fix)


def _suspects(head: HeadSettings, found: Scan, loses_entries: bool) -> Iterator[tuple[str, str]]:
    if any(each.error for each in found.left_out) or (loses_entries and found.sites):
        names = {last_name(each.strip()) for each in head.errors} - set(dir(builtins))
        yield from (("errors", each) for each in sorted(names - {x.error for x in found.sites}))
    if loses_entries and (found.sites or found.left_out):
        yield from (("helpers", last_name(each.strip())) for each in idle_helpers(head, found))
