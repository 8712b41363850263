"""`--jobs`: independent pages on several processes, each with targets of its own."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing

from truegreen.core.findings import Finding, Progress, Refusal
from truegreen.core.parallel import parallel_map
from truegreen.docs.model import Results
from truegreen.docs.pages import Page
from truegreen.docs.run.masking import Masking
from truegreen.docs.run.replay_pages import Replay
from truegreen.docs.run.targets import Targets


def replay_in_parallel(
    pages: Sequence[Page],
    own: tuple[Replay, Targets],
    new_replay: Callable[[Targets], Replay],
    progress: Progress,
    transcript: bool,
) -> Results:
    """Share the pages out among processes, replay them, and merge the results.

    This process takes the first share, with the replay and the targets in `own`. Each fork starts
    targets of its own.
    """
    config, settings = own[0].context.config, own[0].context.settings
    if any(target.port for target in (settings, *settings.services.values())):
        raise config.refusal("docs.jobs", "servers on a fixed `port` cannot run side by side")
    jobs, parent = min(settings.jobs, len(pages)), os.getpid()

    def end_if_orphaned(activity: str) -> None:
        if parent not in (os.getpid(), os.getppid()):
            os._exit(1)

    def run_share(share: int) -> Results | Finding:
        if share == 0:
            return own[0].run(own[1], pages[::jobs], progress, transcript=transcript)
        try:
            with (
                closing(Targets(config, settings)) as targets,
                closing(new_replay(targets)) as replay,
            ):
                results = replay.run(
                    targets, pages[share::jobs], end_if_orphaned, transcript=transcript
                )
                return _masked(results, replay.context.masking)
        except Refusal as refusal:
            return refusal.finding

    def report_death(share: int) -> Results:
        """Report the pages of a job that died. Replaying them could send its writes twice."""
        message = "the job that was replaying this page died, so its results are lost"
        fix = "run again; if it dies again, run without --jobs to see why"
        paths = [page.path for page in pages[share::jobs]]
        return Results(
            [Finding("job-died", "unmeasured", message, path, fix=fix) for path in paths]
        )

    return _merged(parallel_map(run_share, range(jobs), jobs, report_death), pages)


def _masked(results: Results, masking: Masking) -> Results:
    """Mask a fork's findings before they leave it: only it knows the secrets that its pages met."""
    for index, entry in enumerate(results.entries):
        if isinstance(entry, Finding):
            results.entries[index] = masking.mask_finding(entry)
        elif entry.finding:
            entry.finding = masking.mask_finding(entry.finding)
    return results


def _merged(shares: list[Results | Finding], pages: Sequence[Page]) -> Results:
    merged = Results()
    for share in shares:
        if isinstance(share, Finding):
            raise Refusal(
                share.code, share.message, path=share.path, line=share.line, fix=share.fix
            )
        merged.add_unseen(share.entries)
        merged.markers += share.markers
        merged.examples += share.examples
        merged.requests += share.requests
        merged.unknown_path |= share.unknown_path
        merged.rules_used |= share.rules_used
        merged.exercised |= share.exercised
    order: dict[str | None, int] = {page.path: index for index, page in enumerate(pages)}
    # The setup pages come first, and findings about the whole run last.
    merged.entries.sort(key=lambda each: order.get(each.path, -1 if each.path else len(order)))
    return merged
