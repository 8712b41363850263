"""From a head's settings to its sites."""

import gc
from collections import defaultdict
from pathlib import Path

from truegreen.rejections.sites.files import SourceFiles, past_a_limit, select_files
from truegreen.rejections.sites.finding import SiteFinder
from truegreen.rejections.sites.model import NoSite, Scan, Site
from truegreen.rejections.sites.program import Program, ProgramFunctions
from truegreen.rejections.sites.remembered import RememberedCallers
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
    memory = RememberedCallers(root, f"callers {asked}", files)
    known = memory.load([each for name in by_language for each in language(name).CONSTRUCTORS])
    problems = len(files.findings)
    programs = [Program(name, each, files, known) for name, each in by_language.items()]
    finders = {program.language: SiteFinder(program, settings) for program in programs}
    found: list[Site | NoSite] = []
    for path in paths:
        try:
            found += list(finders[language_name(path) or ""].in_file(path))
        except RecursionError:
            files.findings.append(past_a_limit(path, "its definitions are chained too deeply"))
    # A scan that skips the linking would not come upon what went wrong in it.
    if len(files.findings) == problems:
        memory.save({function: each for x in programs for function, each in x.called.items()})
    return Scan(
        [each for each in found if isinstance(each, Site)],
        [each for each in found if isinstance(each, NoSite)],
        paths,
        sorted(files.findings + (missing if paths else []), key=lambda finding: finding.place),
        ProgramFunctions(programs),
    )
