"""Reports to draw, with every field that a reporter knows."""

import msgspec

from truegreen.core.findings import Detail, Finding, Report
from truegreen.verify.record import StepRecord

# Markup of each format, commands of CI runners, and what a terminal or an XML parser chokes on.
HOSTILE = (
    "</pre></title>]]><script>document.title='ran'</script><img src=x>\"'&amp; **b** [a](b) 5%0A"
    "\n\n::error::forged\n ::stop-commands::x\r::add-mask::y ###[error]z ##vso[task.complete]"
    "\x1b[2J\x07\x00\x9b\u202e\u2028\udcff\uffff é"
)
DIFF = '  {\n-   "id": 1\n+   "id": "1"\n  }'


def recipe(line, outcome, command="curl localhost/notes", path="docs/api.md", text=None):
    return {
        "path": path,
        "line": line,
        "command": command,
        "outcome": outcome,
        "request": text or "GET /notes\nAccept: */*",
        "response": text or '200 OK\n\n{"id": "1"}',
        "diff": (text or DIFF) if outcome == "fail" else None,
    }


def step(name, status, **fields):
    record = StepRecord(name, "python", ".", status, 1.25, name, [name])
    return msgspec.to_builtins(record) | fields


def case(verdict, text="1 +"):
    fields = dict.fromkeys(("site", "trigger_query", "endpoint", "path"), text)
    return {"verdict": verdict, "subject": "rejects", "reference": "rejects", "line": 3, **fields}


def site(kind, text="calc.py:read#0a1b2c3d"):
    fields = dict.fromkeys(("site", "message", "trigger_query", "rationale"), text)
    return {"class": kind, "line": 3, **fields}


def debt(item, days_left):
    return {"id": item, "path": "docs/api.md", "since": "2026-01-05", "days_left": days_left}


def everything():
    """No one gate fills all of these fields."""
    findings = [
        Finding("bad-usage", "note", "a remark"),
        Finding("known-failure", "xfail", "fails, as tracked", "docs/api.md", 40),
        Finding("timeout", "unmeasured", "no answer in 30s", "docs/api.md", 30),
        Finding(
            "body-mismatch",
            "fail",
            "the body differs",
            "docs/api.md",
            20,
            "correct the page",
            "curl localhost/notes/1",
            (Detail("diff", DIFF),),
        ),
    ]
    outcomes = ["pass", "fail", "unmeasured", "xfail", "skipped", "pass"]
    extra = {
        "recipes": [recipe(10 * number, each) for number, each in enumerate(outcomes, 1)],
        "routes": [
            {"method": "GET", "path": "/notes", "exercised": True},
            {"method": "DELETE", "path": "/notes/{id}", "exercised": False},
        ],
        "steps": [step("build", "pass"), step("vet", "not-configured"), step("test", "timeout")],
        "cases": [case("parity"), case("wrong_rejection")],
        "classes": {"rejection": 1, "divergence": 0, "internal": 1, "unclassified": 1},
        "sites": [site("rejection"), site("internal"), site("unclassified")],
        "debts": [debt("GAP-1", 80), debt("GAP-2", 0), debt("GAP-3", -1), debt("GAP-4", None)],
    }
    return Report("verify", "red", findings, {"requests": 1200}, "6 recipes", ["a line"], extra)


def hostile():
    text = HOSTILE
    findings = [
        Finding("status-mismatch", outcome, text, path, 1, text, text, (Detail(title, text),))
        for outcome in ("fail", "unmeasured", "xfail", "note")
        for path, title in ((text, text), ("::error::path", "diff"))
    ]
    extra = {
        "recipes": [recipe(2, outcome, text, text, text) for outcome in ("pass", "fail")],
        "routes": [{"method": text, "path": text, "exercised": False}],
        "steps": [step(text, "pass", toolchain=text), step(text, text)],
        "stream": text,
        "cases": [case("parity", text)],
        "classes": {"internal": 1},
        "sites": [site("internal", text)],
        "debts": [debt(text, 3)],
    }
    return Report("verify", "red", findings, {text: 1}, text, [text, "::error::listing"], extra)
