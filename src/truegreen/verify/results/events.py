"""The lines that our own plugin and reporters write from inside a test runner."""

import json
import re
from pathlib import Path
from typing import Any

from truegreen.verify.results.model import Case, Results
from truegreen.verify.step_run import FROM_OUTSIDE, StepRun

RUNNER_PROBES = Path(__file__).parent.parent.parent / "probes/runners"
# The runner as a whole: planned here, and ended by the probe.
WHOLE_RUN = "the test run"
_EVENTS = "events.jsonl"


def probe_environment(step: StepRun) -> dict[str, str]:
    """Tells a probe where to write its events and, if not all, which test files to run."""
    (step.scratch / _EVENTS).write_bytes(b"")
    root, only = step.project.config.root, step.project.only
    selection = None if only is None else sorted(str(root / name) for name in only)
    (step.scratch / f"{_EVENTS}.only").write_text(json.dumps(selection))
    return {"TRUEGREEN_EVENTS": str(step.scratch / _EVENTS)}


def read_events(step: StepRun) -> Results:
    results = Results()
    with open(step.scratch / _EVENTS, "rb") as lines:
        for line in lines:
            # A process that is killed can leave half a line. What it would have ended stays open.
            try:
                kind, value = json.loads(line)
            except ValueError:
                continue
            _enter(step, results, kind, value)
    results.planned.append(WHOLE_RUN)
    return results


def _enter(step: StepRun, results: Results, kind: str, value: Any) -> None:
    match kind:
        case "test":
            results.add(_case(step, value))
        case "error":
            case = _case(step, value | {"result": "failed"})
            # Each xdist worker collects, and meets the same error.
            if all(case.name != earlier.name for earlier in results.errors):
                results.errors.append(case)
        case "crash" if value["signal"] in FROM_OUTSIDE:
            results.killed.append(value["name"])
        case "crash":
            results.errors.append(_case(step, value | {"result": "failed"}))
        case "file":
            results.has_test_files = True
            step.project.tested.add(step.from_root(value))
        case "planned":
            results.planned += value
        case "ended":
            results.ended.add(value or WHOLE_RUN)
        case "deselected":
            results.deselected += value
        case "imports":
            results.foreign = sorted({*results.foreign, *value["foreign"]})
            results.loaded.update(value["loaded"])
        case "tools":
            step.project.tools.update(value)


def _case(step: StepRun, fields: dict[str, Any]) -> Case:
    # Only a test that is shown needs its place worked out.
    is_shown = fields["result"] == "failed" or fields.get("flaky")
    path = step.from_root(fields["file"]) if is_shown and fields.get("file") else None
    line, output = fields.get("line"), fields.get("output") or ""
    name, is_flaky = fields["name"], bool(fields.get("flaky"))
    return Case(name, fields["result"], path, line, output, is_flaky, _title(name))


def _title(name: str) -> str:
    """From `file::Class::test[1]` in Python, and from `file > suite > test #2` in Node."""
    name = re.sub(r" #\d+$", "", name)
    if re.match(r"[^>]*?::", name):
        return name.partition("[")[0].rpartition("::")[2]
    return name.rpartition(" > ")[2]
