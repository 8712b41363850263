"""A failed judgement as a finding that a person can act on."""

import json
from difflib import unified_diff
from typing import Any

from truegreen.core.findings import Detail, Finding
from truegreen.core.messages import to_text
from truegreen.core.secrets import MASK, is_secret_name
from truegreen.docs.model import Step
from truegreen.docs.responses.compare import Mismatch
from truegreen.docs.responses.json_diff import ABSENT, TYPE_NAMES, Difference
from truegreen.docs.responses.json_paths import described
from truegreen.docs.responses.parse import Shown
from truegreen.docs.responses.rewrite_json import rewritten
from truegreen.docs.run.judge import Judgement
from truegreen.docs.run.masking import Masking

_NAMED_DIFFERENCES = 3
_DRAWN_DIFFERENCES = 50
_DIFF_LINES = 400
# What Django and Starlette answer to a host that they do not allow.
_REFUSED_HOST = (b"DisallowedHost", b"<h1>Bad Request (400)</h1>", b"Invalid host header")
_UPDATE = "if the app is right, `truegreen docs --update` rewrites the page"
_FIXES = {
    "status-mismatch": "fix the app or the command; if the app is right, correct the page",
    "unexpected-status": "fix the app or the command, or claim this status with `# -> NNN`",
    "unreadable-response": "correct it (`...` stands for anything), or set response=none",
    "body-mismatch": (
        f"{_UPDATE}\nif the value always varies, set ignore=KEY, or carry=KEY if later commands"
        " paste it"
    ),
    "header-mismatch": f"{_UPDATE}; for a value that always varies, set ignore=NAME",
}


def explain(judgement: Judgement, step: Step, path: str, masking: Masking, output: str) -> Finding:
    """`output` is what the target printed meanwhile."""
    code, response = judgement.code or "", judgement.response
    message = judgement.message
    details = [Detail("request", masking.request(judgement.request))]
    if step.expected.shown and judgement.mismatch and not message:
        message = _body_message(step.expected.shown, judgement.mismatch, masking)
        details += _diff(step.expected.shown, judgement.mismatch, masking)
    elif code == "header-mismatch":
        message = "; ".join(
            _header_message(each.name, each.value, live, masking)
            for each, live in judgement.wrong_headers
        )
    if len(details) == 1:
        details.append(Detail("response", masking.response(response, code == "header-mismatch")))
    if response.status >= 500 and (trace := response.crash or output):
        details.append(Detail("target's output", masking.mask(trace)[-4000:]))
    fix = _FIXES.get(code)
    if response.status == 400 and any(sign in response.body for sign in _REFUSED_HOST):
        fix = "the app may be refusing its host name, 127.0.0.1: add that to its allowed hosts"
    finding = Finding(code, "fail", masking.mask(message), path, step.line, fix)
    return masking.finding(finding, step.source, details)


def _header_message(name: str, shown: str, live: str | None, masking: Masking) -> str:
    if live is None:
        return f"{name}: shown, but not in the response"
    return _against(name, shown, live, name, masking)


def _body_message(shown: Shown, mismatch: Mismatch, masking: Masking) -> str:
    if not mismatch.differences:
        what = (
            "empty"
            if not mismatch.printed.strip()
            else "not JSON"
            if shown.values is not None
            else "different text"
        )
        return f"the page shows a response at line {shown.line}, but the output is {what}"
    is_several = any(
        each.path[0] or (len(each.path) == 1 and ABSENT in (each.shown, each.live))
        for each in mismatch.differences
    )
    named = [
        _difference(each, is_several, masking) for each in mismatch.differences[:_NAMED_DIFFERENCES]
    ]
    if more := len(mismatch.differences) - len(named):
        named.append(f"and {more:,} more")
    return "; ".join(named)


def _difference(difference: Difference, is_several: bool, masking: Masking) -> str:
    place = described(difference.path, is_several)
    shown, live = difference.shown, difference.live
    if live is ABSENT:
        return f"{place} is shown, but not in the response"
    if shown is ABSENT:
        return f"{place} is in the response, but not shown"
    key = next((step for step in reversed(difference.path) if isinstance(step, str)), "")
    return _against(place, shown, live, key, masking)


def _against(place: str, shown: Any, live: Any, key: str, masking: Masking) -> str:
    shown, live = (_value(each, key, masking) for each in (shown, live))
    return f"{place} is shown as {shown}, observed {live}"


def _value(value: Any, key: str, masking: Masking) -> str:
    if isinstance(value, dict | list):
        return TYPE_NAMES[type(value)]
    return MASK if is_secret_name(key) else masking.shown(json.dumps(value, ensure_ascii=False), 80)


def _diff(shown: Shown, mismatch: Mismatch, masking: Masking) -> list[Detail]:
    if mismatch.differences:
        drawn = mismatch.differences[:_DRAWN_DIFFERENCES]
        live = rewritten(
            shown.body, drawn, lambda value, key: MASK if is_secret_name(key) else value
        )
    elif shown.values is None:
        live = to_text(mismatch.printed)
    else:
        return []
    before, after = (masking.mask(text).splitlines()[:_DIFF_LINES] for text in (shown.body, live))
    lines = list(unified_diff(before, after, lineterm="", n=2))[3:]
    drawing = "\n".join("…" if line.startswith("@@") else line for line in lines)
    return [Detail("diff", masking.shown(drawing, 3000))] if lines else []
