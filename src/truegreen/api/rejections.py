"""The rejections gate. Each function loads only the code that it needs."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from truegreen.api.refusals import reports_refusals
from truegreen.core.config import Config
from truegreen.core.findings import Progress, Refusal, Report, no_progress

if TYPE_CHECKING:
    from truegreen.replies import Adapter


@reports_refusals("rejections")
def scan_rejections(
    config: Config,
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    errors: Sequence[str] = (),
    prefix: str = "",
    helpers: Sequence[str] = (),
    with_data: bool = True,
) -> Report:
    """List the sites in `paths`, which are relative to the root, or else in every head.

    Unless `with_data`, the report has only their listing, and nothing in `extra`.
    """
    from truegreen.rejections.scan_report import list_sites, select

    return list_sites(select(config, paths, tuple(errors), prefix, tuple(helpers)), with_data)


@reports_refusals("rejections")
def hunt_rejections(
    config: Config,
    *,
    time: str = "60s",
    seed: int = 0,
    inputs: int | None = None,
    corpus: Sequence[str | os.PathLike[str]] = (),
    write: bool = False,
    timeout: str | None = None,
    allow_remote: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Send generated input to both sides for `time`, or until `inputs` were tried.

    Paths in `corpus` are relative to the root. With `write`, the catalogue gets what was found.
    """
    from truegreen.core.durations import Duration
    from truegreen.rejections.hunt.command import HuntOptions, hunt
    from truegreen.rejections.settings import load_settings

    try:
        seconds = Duration.parse(time)
    except ValueError as error:
        raise Refusal("bad-usage", str(error)) from None
    if inputs is not None and inputs < 1:
        raise Refusal("bad-usage", "the number of inputs must be at least 1")
    settings = load_settings(config, timeout=timeout, allow_remote=allow_remote)
    has_timeout = timeout is not None or "timeout" in config.table["rejections"]
    paths = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    options = HuntOptions(seconds, seed, inputs, paths, write, has_timeout)
    return hunt(config, settings, options, progress)


@reports_refusals("rejections")
def update_rejections(
    config: Config,
    *,
    adopt: bool = False,
    issue: int | str | None = None,
    timeout: str | None = None,
    allow_remote: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Regenerate the catalogue.

    `adopt` also writes the baseline, and with `issue` files today's wrong rejections under it.
    """
    from truegreen.rejections.adopt import adopt as adopt_all
    from truegreen.rejections.settings import load_settings
    from truegreen.rejections.update import update

    if issue is not None and not (adopt and str(issue).strip()):
        raise Refusal("bad-usage", "`--issue` needs a tracking item, and `--adopt`")
    settings = load_settings(config, timeout=timeout, allow_remote=allow_remote)
    edit = partial(adopt_all, config, issue, progress) if adopt else None
    return update(config, settings, edit, progress)


@reports_refusals("rejections")
def check_rejections(
    config: Config,
    *,
    timeout: str | None = None,
    allow_remote: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Check the catalogue against the source and the subject."""
    from truegreen.rejections.catalogue.regenerate import Inventory
    from truegreen.rejections.check import check
    from truegreen.rejections.settings import load_settings

    settings = load_settings(config, timeout=timeout, allow_remote=allow_remote)
    return check(config, Inventory(config, settings, progress), progress)


@reports_refusals("rejections")
def check_parity(
    config: Config,
    *,
    timeout: str | None = None,
    allow_remote: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Put every trigger to the subject and to the reference."""
    from truegreen.rejections.catalogue.regenerate import Inventory
    from truegreen.rejections.parity import parity
    from truegreen.rejections.settings import load_settings

    settings = load_settings(config, timeout=timeout, allow_remote=allow_remote)
    return parity(config, Inventory(config, settings, progress), progress)


@reports_refusals("rejections")
def classify_rejection(
    config: Config,
    site: str,
    kind: str,
    *,
    trigger: str | None = None,
    endpoint: str | None = None,
    guard_values: Any = None,
    rationale: str | None = None,
    issue: int | str | None = None,
    also: bool = False,
    head: str | None = None,
    timeout: str | None = None,
    allow_remote: bool = False,
) -> Report:
    """Give a site its class. With `also`, the trigger is added to those that it has."""
    from truegreen.rejections.catalogue.entries import Claim
    from truegreen.rejections.classify import classify, find_row
    from truegreen.rejections.settings import load_settings
    from truegreen.rejections.update import edit_catalogue

    claim = Claim(kind, trigger, endpoint, guard_values, rationale, issue)
    return edit_catalogue(
        config,
        load_settings(config, timeout=timeout, allow_remote=allow_remote),
        lambda inventory: classify(
            config, inventory, find_row(inventory.rows, site, head), claim, also=also
        ),
    )


@reports_refusals("rejections")
def harvest_rejections(
    config: Config,
    pytest_arguments: Sequence[str] = (),
    *,
    timeout: str | None = None,
    allow_remote: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Run the project's tests in its root, and classify the sites that their input reaches."""
    from truegreen.rejections.harvest import harvest
    from truegreen.rejections.settings import load_settings

    settings = load_settings(config, timeout=timeout, allow_remote=allow_remote)
    return harvest(config, settings, pytest_arguments, progress)


@reports_refusals("rejections")
def draft_rejections(
    config: Config,
    sites: Sequence[str] = (),
    *,
    adapter: "Adapter | None" = None,
    rounds: int = 3,
    timeout: str | None = None,
    allow_remote: bool = False,
    announce: Callable[[str], None] = no_progress,
    progress: Progress = no_progress,
) -> Report:
    """Ask `adapter`, or else `[model]`, for triggers. `announce` is told where source will go."""
    from msgspec.structs import replace

    from truegreen.rejections.draft import Drafter, Proposal, draft
    from truegreen.rejections.settings import load_settings
    from truegreen.replies import Executor, Retrying
    from truegreen.replies.settings import configured_model

    # The config's own `allow_remote` was given for triggers that a person has read.
    settings = replace(load_settings(config, timeout=timeout), allow_remote=allow_remote)
    destination = None
    if adapter is None:
        model = configured_model(config)
        adapter, destination = Retrying(model, retries=1), f"{model.model} at {model.endpoint}"
    executor = Executor(adapter, keys=["triggers"], into=Proposal)
    drafter = Drafter(executor.run, rounds, destination, announce)
    return draft(config, settings, sites, drafter, progress)
