"""The Python interface: config in, `Report` out. A name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from truegreen.api.docs import check_docs as check_docs
    from truegreen.api.docs import list_docs as list_docs
    from truegreen.api.learn import learn_docs as learn_docs
    from truegreen.api.rejections import check_parity as check_parity
    from truegreen.api.rejections import check_rejections as check_rejections
    from truegreen.api.rejections import classify_rejection as classify_rejection
    from truegreen.api.rejections import draft_rejections as draft_rejections
    from truegreen.api.rejections import harvest_rejections as harvest_rejections
    from truegreen.api.rejections import hunt_rejections as hunt_rejections
    from truegreen.api.rejections import scan_rejections as scan_rejections
    from truegreen.api.rejections import update_rejections as update_rejections
    from truegreen.api.verify import find_toolchains as find_toolchains
    from truegreen.api.verify import load_stream as load_stream
    from truegreen.api.verify import verify_commit as verify_commit
    from truegreen.api.verify import verify_status as verify_status
    from truegreen.api.verify import verify_worktree as verify_worktree
    from truegreen.api.watch import watch_docs as watch_docs
    from truegreen.core.config import Config as Config
    from truegreen.core.config import load_config as load_config
    from truegreen.core.findings import Finding as Finding
    from truegreen.core.findings import Refusal as Refusal
    from truegreen.core.findings import Report as Report

_HOMES = {
    "Config": "core.config",
    "Finding": "core.findings",
    "Refusal": "core.findings",
    "Report": "core.findings",
    "check_docs": "api.docs",
    "list_docs": "api.docs",
    "learn_docs": "api.learn",
    "check_parity": "api.rejections",
    "check_rejections": "api.rejections",
    "classify_rejection": "api.rejections",
    "draft_rejections": "api.rejections",
    "harvest_rejections": "api.rejections",
    "hunt_rejections": "api.rejections",
    "scan_rejections": "api.rejections",
    "update_rejections": "api.rejections",
    "find_toolchains": "api.verify",
    "load_stream": "api.verify",
    "verify_commit": "api.verify",
    "verify_status": "api.verify",
    "verify_worktree": "api.verify",
    "watch_docs": "api.watch",
    "load_config": "core.config",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"truegreen.{_HOMES[name]}"), name)
