"""The lines that our own plugin and reporters write from inside pytest, node, jest and vitest."""

import json
from pathlib import Path
from typing import Any

from truegreen.verify.results.model import Case, Results
from truegreen.verify.step_run import FROM_OUTSIDE, StepRun

RUNNER_PROBES = Path(__file__).parent.parent.parent / "probes/runners"
# The runner as a whole: planned here, and ended by the probe.
WHOLE_RUN = "the test run"


def events_file(step: StepRun) -> Path:
    path = step.project.scratch / "events.jsonl"
    path.write_bytes(b"")
    return path


def read_events(step: StepRun, path: Path) -> Results:
    results = Results()
    with open(path, "rb") as lines:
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
        case "foreign":
            results.foreign = sorted({*results.foreign, *value})
        case "tools":
            step.project.tools.update(value)


def _case(step: StepRun, fields: dict[str, Any]) -> Case:
    # Only a test that is shown needs its place worked out.
    is_shown = fields["result"] == "failed" or fields.get("flaky")
    path = step.from_root(fields["file"]) if is_shown and fields.get("file") else None
    line, output = fields.get("line"), fields.get("output") or ""
    return Case(fields["name"], fields["result"], path, line, output, bool(fields.get("flaky")))
