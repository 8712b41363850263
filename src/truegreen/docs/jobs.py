"""`--jobs`: independent pages on several processes, each with targets of its own."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing

from msgspec.structs import replace

from truegreen.core.config import Config
from truegreen.core.findings import Finding, Progress, Refusal
from truegreen.core.parallel import parallel_map
from truegreen.docs.pages import Page
from truegreen.docs.replay.fleet import Fleet
from truegreen.docs.replay.pages import Replay
from truegreen.docs.replay.results import Replayed
from truegreen.docs.settings import DocsSettings
from truegreen.http.target import Target


def replay_in_parallel(
    config: Config,
    settings: DocsSettings,
    pages: Sequence[Page],
    own: Replay,
    new_replay: Callable[[dict[str, Target]], Replay],
    progress: Progress,
) -> Replayed:
    if any(target.port for target in (settings, *settings.services.values())):
        raise config.refusal("docs.jobs", "servers on a fixed `port` cannot run side by side")
    jobs, parent = min(settings.jobs, len(pages)), os.getpid()

    def end_if_orphaned(activity: str) -> None:
        if parent not in (os.getpid(), os.getppid()):
            os._exit(1)

    def run_share(share: int) -> Replayed | Finding:
        if share == 0:
            return own.run(pages[::jobs], progress)
        try:
            with (
                closing(Fleet(config, settings)) as fleet,
                closing(new_replay(fleet.targets)) as replay,
            ):
                return _masked(replay.run(pages[share::jobs], end_if_orphaned), replay)
        except Refusal as refusal:
            return refusal.finding

    return _merged(parallel_map(run_share, range(jobs), jobs), pages)


def _masked(replayed: Replayed, replay: Replay) -> Replayed:
    """Only this process knows the secrets that its pages met."""
    masked = {id(each): replay.setting.evidence.mask_finding(each) for each in replayed.findings}
    replayed.findings = list(masked.values())
    for result in replayed.results:
        result.finding = masked.get(id(result.finding))
    return replayed


def _merged(shares: list[Replayed | Finding], pages: Sequence[Page]) -> Replayed:
    order: dict[str | None, int] = {page.path: index for index, page in enumerate(pages)}
    merged = Replayed()
    for share in shares:
        if isinstance(share, Finding):
            raise Refusal(
                share.code, share.message, path=share.path, line=share.line, fix=share.fix
            )
        # Every job replays the setup pages; what they repeat is left out.
        steps = {(each.path, each.line) for each in merged.results}
        findings = merged.not_yet_found(share.findings)
        results = [each for each in share.results if (each.path, each.line) not in steps]
        merged.add(replace(share, findings=findings, results=results))
    merged.findings.sort(key=lambda each: order.get(each.path, -1 if each.path else len(order)))
    merged.results.sort(key=lambda each: order.get(each.path, -1))
    return merged
