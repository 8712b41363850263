"""`truegreen docs --learn`, wired."""

from typing import Any

from truegreen.api.docs import docs_settings
from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config, load_config
from truegreen.core.findings import Progress, Refusal, Report, no_progress
from truegreen.core.wording import counted
from truegreen.docs.gate import nothing_replayed
from truegreen.docs.learn.config_file import ConfigFile
from truegreen.docs.learn.learner import Learner
from truegreen.docs.learn.trials import TrialRuns


@reports_refusals("docs")
def learn_docs(
    config: Config | None = None, *, progress: Progress = no_progress, **overrides: Any
) -> Report:
    """Try the docs, and add to the config what they need. `overrides` are keys of `[docs]`."""
    config = config or load_config()
    settings = docs_settings(config, overrides)
    if not (settings.kinds or settings.services):
        fix = "give --app MODULE:ATTR, --serve COMMAND or --url URL, or set one under [docs]"
        raise Refusal("no-target", "--learn replays the docs, so it needs a target", fix=fix)
    trials = TrialRuns(config, lambda each: docs_settings(each, overrides), progress)
    learner = Learner(trials, config.root.name)
    lessons = learner.learn()
    steps, failures = learner.last_run.steps, learner.last_run.failures
    if failures or not steps:
        failures = failures or [nothing_replayed(settings, trials.pages)]
        return Report("docs", "unmeasured", failures, summary="nothing was learned")
    file = ConfigFile(config)
    added, diff = file.add(lessons)
    decided = sum(each.is_decided for each in added)
    counts = {"runs": trials.count, "learned": decided, "suggested": len(added) - decided}
    summary = f"{counted(trials.count, 'run')} of {counted(len(steps), 'step')}; "
    if added:
        kinds = {"setting": decided, "commented suggestion": counts["suggested"]}
        what = " and ".join(counted(count, kind) for kind, count in kinds.items() if count)
        summary += f"added {what} to {file.name}"
    else:
        summary += f"nothing to add to {file.name}"
    extra = {"written": file.name if added else None, "diff": "\n".join(diff)}
    return Report("docs", "done", [], counts, f"{summary}; next: truegreen docs", diff, extra)
