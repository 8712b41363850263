"""From a head's settings to its sites."""

import gc
from collections import defaultdict
from pathlib import Path

from truegreen.rejections.sites.earlier import EarlierScan
from truegreen.rejections.sites.files import SourceFiles, past_a_limit, select_files
from truegreen.rejections.sites.finding import InFile, SiteFinder
from truegreen.rejections.sites.model import Scan, Site
from truegreen.rejections.sites.program import Program, ProgramFunctions
from truegreen.rejections.sites.settings import ScanSettings
from truegreen.source.language import language, language_name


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
    asked = settings.sources, settings.errors, settings.prefix, sorted(settings.helpers)
    implied = [each for name in by_language for each in language(name).CONSTRUCTORS]
    earlier = EarlierScan(root, f"links {asked}", files, implied)
    problems = len(files.findings)
    programs = {name: Program(name, x, files, earlier.called) for name, x in by_language.items()}
    finders = {name: SiteFinder(program, settings) for name, program in programs.items()}
    found: dict[str, InFile] = {}
    sites: list[Site] = []
    for path in paths:
        name = language_name(path) or ""
        try:
            found[path] = earlier.in_files.get(path) or finders[name].in_file(path)
            sites += list(map(programs[name].with_callers, found[path].sites))
        except RecursionError:
            files.findings.append(past_a_limit(path, "its definitions are chained too deeply"))
    # A scan that skips the linking would not come upon what went wrong in it.
    if len(files.findings) == problems:
        earlier.replace(
            found, {key: x for each in programs.values() for key, x in each.called.items()}
        )
    return Scan(
        sites,
        [each for in_file in found.values() for each in in_file.left_out],
        paths,
        sorted(files.findings + (missing if paths else []), key=lambda finding: finding.place),
        ProgramFunctions(list(programs.values())),
    )
