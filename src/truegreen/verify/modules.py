"""Finding a project's modules."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec.structs import replace

from truegreen.core.globs import path_matcher
from truegreen.verify.project import Module, ancestors
from truegreen.verify.settings import VerifySettings
from truegreen.verify.toolchains import TOOLCHAINS

# Other people's code, and samples that tests read, which are often broken on purpose.
_NOT_OURS = re.compile(
    r"(?:^|/)(?:testdata|vendor|third[_-]party|node_modules|site-packages|__fixtures__"
    r"|(?:tests?|__tests__)/(?:.*/)?(?:fixtures|data))/"
)


def own_files(paths: Iterable[str], settings: VerifySettings) -> list[str]:
    is_excluded = path_matcher(settings.exclude)
    return [path for path in paths if not _NOT_OURS.search(path) and not is_excluded(path)]


def find_modules(root: Path, files: Collection[str], settings: VerifySettings) -> list[Module]:
    """By toolchain, and outer modules before inner ones."""
    modules = []
    for name, toolchain in TOOLCHAINS.items():
        if settings.toolchains is None or name in settings.toolchains:
            folders = _standing(name, root, toolchain.find_folders(root, files))
            modules += _modules(name, root, folders, files)
    modules = [each for each in modules if TOOLCHAINS[each.toolchain](each).has_work()] or modules
    places = {(each.toolchain, each.folder) for each in modules}
    return [
        replace(each, depth=sum((each.toolchain, f) in places for f in ancestors(each.folder)))
        for each in modules
    ]


def _standing(toolchain: str, root: Path, folders: set[str]) -> list[str]:
    standing: dict[str, None] = {}
    for folder in sorted(folders, key=lambda folder: (folder != ".", folder)):
        outer = [each for each in ancestors(folder) if each in standing]
        if TOOLCHAINS[toolchain].stands_alone(root, folder, outer):
            standing[folder] = None
    return list(standing)


def _modules(toolchain: str, root: Path, folders: list[str], files: Iterable[str]) -> list[Module]:
    modules = {folder: Module(toolchain, folder, root / folder, [], []) for folder in folders}
    owners: dict[str, Module | None] = {}

    def owner_of(path: str) -> tuple[Module | None, str]:
        folder = path.rpartition("/")[0]
        if folder not in owners:
            owners[folder] = next((modules[f] for f in ancestors(path) if f in modules), None)
        owner = owners[folder]
        return owner, path.removeprefix(f"{owner.folder}/") if owner else path

    for path in files if modules else ():
        owner, name = owner_of(path)
        if owner:
            owner.files.append(name)
    for folder in folders:
        owner, name = owner_of(folder)
        if owner and folder != ".":
            owner.nested.append(name)
    return list(modules.values())
