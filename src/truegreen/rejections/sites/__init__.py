"""Finding every place that builds an error, and the evidence of how it is reached."""

from truegreen.rejections.sites.citations import broken_citation, citations
from truegreen.rejections.sites.model import Caller, Evidence, NoSite, Scan, Site
from truegreen.rejections.sites.scanning import scan
from truegreen.rejections.sites.settings import ScanSettings
from truegreen.rejections.sites.widening import widened

__all__ = [
    "Caller",
    "Evidence",
    "NoSite",
    "Scan",
    "ScanSettings",
    "Site",
    "broken_citation",
    "citations",
    "scan",
    "widened",
]
