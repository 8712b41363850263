"""The report as one JSON object."""

import json
from typing import Any

import msgspec

from truegreen.core.findings import Report
from truegreen.report import Style


def as_object(report: Report) -> dict[str, Any]:
    return {
        "gate": report.gate,
        "verdict": report.verdict,
        "summary": report.summary,
        "counts": report.counts,
        "findings": report.findings,
        **report.extra,
    }


def render(report: Report, style: Style) -> str:
    # Escaping all but ASCII keeps undecodable bytes and terminal controls harmless.
    text = json.dumps(as_object(report), default=_plain)
    # A CI runner would find a command after `##` anywhere in a line of its log.
    return text.replace("##", "\\u0023\\u0023") + "\n"


def _plain(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    return msgspec.to_builtins(value)
