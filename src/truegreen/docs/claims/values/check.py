"""Comparing the value before each `doccheck default=` or `count=` comment with the real one."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import closing
from difflib import get_close_matches

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Outcome, Refusal, Tally
from truegreen.core.secrets import MASK, Masker, is_secret_name
from truegreen.core.wording import clipped
from truegreen.docs.claims.values.parse import is_same, shown, written_before
from truegreen.docs.claims.values.resolve import BadReference, Cited, NoSuchValue, Unknown
from truegreen.docs.pages import Page
from truegreen.docs.settings import DocsSettings, Kind
from truegreen.http.target import Target
from truegreen.markup.blocks import InlineClaim, Marker
from truegreen.markup.formats import read_blocks

_FORMS = {
    "default": "write default=module:NAME, default=file.go:Name or default=file.toml:a.b",
    "count": "write count=module:NAME, count=file.toml:a.b, count=glob:PATTERN or count=routes",
}
# Shorter values of the environment are not masked, as they would match by chance.
_SHORTEST_SECRET = 6


def check_values(
    config: Config,
    settings: DocsSettings,
    claims: Sequence[InlineClaim],
    kinds: Collection[Kind],
    targets: Sequence[Target],
) -> Tally:
    tally = Tally(counts={"defaults": 0, "counts": 0})
    with closing(Cited(config, settings, targets)) as cited:
        for claim in claims:
            option = claim.options.partition("=")[0].strip().lower()
            if f"{option}s" not in kinds:
                continue
            tally.counts[f"{option}s"] += 1
            if finding := _check(claim, option, cited):
                tally.findings.append(finding)
            else:
                tally.held += 1
    return tally


def misspelt_claims(pages: list[Page]) -> list[Finding]:
    """Report markers that are nearly a claim, such as `doccheck defualt=...`."""
    return [
        Finding(
            "bad-marker",
            "fail",
            f"this is not quite a {meant} claim",
            page.path,
            block.line,
            _FORMS[meant],
        )
        for page in pages
        for block in read_blocks(page.text, page.path)
        if isinstance(block, Marker)
        for meant in get_close_matches(re.split(r"[=: ]", block.options.lower())[0], _FORMS, n=1)
    ]


def _check(claim: InlineClaim, option: str, cited: Cited) -> Finding | None:
    reference = _reference(claim.options)

    def finding(code: str, message: str, fix: str | None = None, output: str = "") -> Finding:
        outcome: Outcome = "unmeasured" if code == "value-unknown" else "fail"
        details = (Detail("traceback", output),) if output else ()
        return Finding(
            code,
            outcome,
            message,
            claim.path,
            claim.line,
            fix,
            details=details,
            cause=reference or None,
        )

    try:
        real = cited.look_up(reference, option == "count")
    except BadReference:
        return finding("bad-marker", f"cannot read `{claim.options}`", _FORMS[option])
    except NoSuchValue as error:
        return finding(f"{option}-mismatch", f"{reference}: {error}")
    except Unknown as error:
        return finding("value-unknown", f"{reference}: {error}", output=error.output)
    except Refusal as error:
        return finding("value-unknown", f"{reference}: {error}")
    # A default read with `os.environ.get("PORT", "80")` is a number, though held as text.
    meant = int(real) if isinstance(real, str) and re.fullmatch(r"[1-9][0-9]{0,17}", real) else real
    written = written_before(claim.before, claim.after, meant)
    if written is None:
        fix = "put the comment right after the value"
        return finding("bad-marker", f"no value stands before this {option} claim", fix)
    name = re.split(r"[:.]", reference)[-1] if option == "default" else ""
    value, with_unit = written
    if is_same(with_unit, meant, name):
        return None
    # Ledger rows hold a digest of the message, so it names a unit only where that is the mistake.
    claimed = with_unit if is_same(value, meant, name) else value
    observed = MASK if option == "default" and _is_secret(reference, real) else _observed(real)
    return finding(f"{option}-mismatch", f"claimed {claimed}, observed {observed} in {reference}")


def _reference(options: str) -> str:
    """The reference after the `=`. Empty if there is none, or more than one."""
    found = re.fullmatch(r"""(["'])(.*)\1|(?:[^\s"]|"[^"]*")+""", options.partition("=")[2].strip())
    return (found[2] or found[0]) if found else ""


def _is_secret(reference: str, real: object) -> bool:
    if real is None or isinstance(real, bool):
        return False
    # For `API_KEYS[0]`, go by the name of the list.
    name = re.sub(r"""(?>["'.\[\]]\d*+)++$""", "", reference).lower()
    # `API_KEYS` holds secrets, but `MAX_TOKENS` is an amount.
    return is_secret_name(name if isinstance(real, int | float) else name.removesuffix("s"))


def _observed(real: object) -> str:
    secrets = (value for value in os.environ.values() if len(value) >= _SHORTEST_SECRET)
    return clipped(Masker(secrets).mask(shown(real)), 200)
