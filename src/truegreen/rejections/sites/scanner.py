"""Scans a head's sources for sites."""

import gc
from collections import defaultdict
from pathlib import Path

from truegreen.rejections.sites.finder import SiteFinder
from truegreen.rejections.sites.model import Scan
from truegreen.rejections.sites.program import Program, ProgramFunctions
from truegreen.rejections.sites.settings import ScanSettings
from truegreen.rejections.sites.source_files import SourceFiles, past_a_limit, select_files
from truegreen.source.language import language_name


def scan(root: Path, settings: ScanSettings) -> Scan:
    """The sites in `settings.sources`. Whether to object to no files at all is left open."""
    was_collecting = gc.isenabled()
    # Syntax trees hold no cycles, and looking for some in them takes a third of the time.
    gc.disable()
    try:
        return _scan(root, settings)
    finally:
        if was_collecting:
            # This ages what was made, which the next collection would otherwise go through.
            gc.freeze()
            gc.unfreeze()
            gc.enable()


def _scan(root: Path, settings: ScanSettings) -> Scan:
    paths, missing = select_files(root, settings.sources)
    files = SourceFiles(root, paths, [each.strip() for each in settings.helpers])
    by_language = defaultdict(list)
    for path in paths:
        by_language[language_name(path) or ""].append(path)
    programs = {name: Program(name, own, files) for name, own in by_language.items()}
    finders = {name: SiteFinder(program, settings) for name, program in programs.items()}
    sites, left_out = [], []
    for path in paths:
        try:
            found, others = finders[language_name(path) or ""].in_file(path)
        except RecursionError:
            files.findings.append(past_a_limit(path, "its definitions are chained too deeply"))
            continue
        sites += found
        left_out += others
    findings = sorted(files.findings + (missing if paths else []), key=lambda each: each.place)
    return Scan(sites, left_out, paths, findings, ProgramFunctions(list(programs.values()), files))
