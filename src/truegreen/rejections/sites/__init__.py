"""Finds the places that build an error, and the conditions and callers that lead to each."""

from truegreen.rejections.sites.citations import broken_citation, citations
from truegreen.rejections.sites.evidence_diff import widened
from truegreen.rejections.sites.model import (
    UNKNOWN_MESSAGE,
    NoSite,
    Scan,
    Site,
    SiteCaller,
    SiteEvidence,
)
from truegreen.rejections.sites.scanner import scan
from truegreen.rejections.sites.settings import ScanSettings

__all__ = [
    "UNKNOWN_MESSAGE",
    "NoSite",
    "Scan",
    "ScanSettings",
    "Site",
    "SiteCaller",
    "SiteEvidence",
    "broken_citation",
    "citations",
    "scan",
    "widened",
]
