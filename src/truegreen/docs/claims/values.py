"""Defaults and counts: a value in the text, and a comment that says where the real one is."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing

from truegreen.core.config import Config
from truegreen.core.findings import Detail, Finding, Outcome, Refusal, Tally
from truegreen.core.secrets import MASK, Masker, is_secret_name
from truegreen.core.wording import clipped
from truegreen.docs.claims.cited import Absent, BadReference, Cited, Unknown
from truegreen.docs.claims.written import is_same, shown, written_before
from truegreen.docs.pages import Page
from truegreen.docs.settings import DocsSettings, Kind
from truegreen.http.target import Target
from truegreen.markup.blocks import InlineClaim, Marker
from truegreen.markup.reading import read_blocks

_FORMS = {
    "default": "write default=module:NAME, default=file.go:Name or default=file.toml:a.b",
    "count": "write count=module:NAME, count=file.toml:a.b, count=glob:PATTERN or count=routes",
}
# A shorter value could equal one in the environment by chance.
_SHORTEST_SECRET = 6


def check_values(
    config: Config,
    settings: DocsSettings,
    claims: Mapping[str, list[InlineClaim]],
    kinds: Collection[Kind],
    targets: Sequence[Target],
) -> Tally:
    tally = Tally(counts={"defaults": 0, "counts": 0})
    with closing(Cited(config, settings, targets)) as cited:
        for page, inline in claims.items():
            for claim in inline:
                option = claim.options.partition("=")[0].strip().lower()
                if f"{option}s" not in kinds:
                    continue
                tally.counts[f"{option}s"] += 1
                if finding := _check(page, claim, option, cited):
                    tally.findings.append(finding)
                else:
                    tally.held += 1
    return tally


def misspelt_claims(pages: list[Page]) -> list[Finding]:
    from difflib import get_close_matches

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


def _check(page: str, claim: InlineClaim, option: str, cited: Cited) -> Finding | None:
    def finding(code: str, message: str, fix: str | None = None, output: str = "") -> Finding:
        outcome: Outcome = "unmeasured" if code == "value-unknown" else "fail"
        details = (Detail("traceback", output),) if output else ()
        return Finding(code, outcome, message, page, claim.line, fix, details=details)

    reference = _reference(claim.options)
    try:
        real = cited.look_up(reference, option == "count")
    except BadReference:
        return finding("bad-marker", f"cannot read `{claim.options}`", _FORMS[option])
    except Absent as error:
        return finding(f"{option}-mismatch", f"{reference}: {error}")
    except Unknown as error:
        return finding("value-unknown", f"{reference}: {error}", output=error.output)
    except Refusal as error:
        return finding("value-unknown", f"{reference}: {error}")
    # A default that the environment can override is often a number kept as text.
    meant = int(real) if isinstance(real, str) and re.fullmatch(r"[1-9][0-9]{0,17}", real) else real
    written = written_before(claim.before, meant)
    if written is None:
        fix = "put the comment straight after the value that it vouches for"
        return finding("bad-marker", f"no value stands before this {option} claim", fix)
    if is_same(written, meant):
        return None
    observed = MASK if option == "default" and _is_secret(reference, real) else _observed(real)
    return finding(f"{option}-mismatch", f"claimed {written}, observed {observed} in {reference}")


def _reference(options: str) -> str:
    """Empty if anything but one reference follows the `=`."""
    found = re.fullmatch(r"""(["'])(.*)\1|(?:[^\s"]|"[^"]*")+""", options.partition("=")[2].strip())
    return (found[2] or found[0]) if found else ""


def _is_secret(reference: str, real: object) -> bool:
    if real is None or isinstance(real, bool):
        return False
    # An item of a list goes by the list's name.
    name = re.sub(r"""(?:["'.\[\]]\d*+)++$""", "", reference).lower()
    # `API_KEYS` holds secrets, but `MAX_TOKENS` is an amount.
    return is_secret_name(name if isinstance(real, int | float) else name.removesuffix("s"))


def _observed(real: object) -> str:
    secrets = (value for value in os.environ.values() if len(value) >= _SHORTEST_SECRET)
    return clipped(Masker(secrets).mask(shown(real)), 200)
