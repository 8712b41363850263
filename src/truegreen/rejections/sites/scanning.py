"""From a head's settings to its sites."""

from pathlib import Path

from truegreen.rejections.sites.model import Scan
from truegreen.rejections.sites.settings import ScanSettings


def scan(root: Path, settings: ScanSettings) -> Scan:
    """The sites in `settings.sources`. A source that matches nothing adds no files."""
    raise NotImplementedError
