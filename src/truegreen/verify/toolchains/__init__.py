"""Finding a project's modules. Each toolchain is a class here, behind one Protocol."""

import re
from collections.abc import Collection, Iterable
from importlib import import_module
from pathlib import Path
from posixpath import split
from typing import ClassVar, Protocol

from msgspec.structs import replace

from truegreen.core.globs import path_matcher
from truegreen.verify.format_drift import Drift
from truegreen.verify.project import Module, ancestors
from truegreen.verify.results.model import Results
from truegreen.verify.settings import VerifySettings
from truegreen.verify.step_run import StepRun
from truegreen.verify.toolchains.python_config import PythonConfig

MANIFESTS = {
    "go": ("go.mod",),
    "python": ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "pytest.toml"),
    "rust": ("Cargo.toml",),
    "node": ("package.json",),
}
# Names that can only be a test's.
TEST_FILES = {
    "go": r"_test\.go$",
    "python": r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$",
    "node": r"\.(?:test|spec)\.[cm]?[jt]sx?$",
}
_PYTHON_NEEDS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt", "Pipfile")
# Other people's code, and samples that tests read, which are often broken on purpose.
_NOT_OURS = re.compile(
    r"(?:^|/)(?:testdata|vendor|node_modules|site-packages|__fixtures__"
    r"|(?:tests?|__tests__)/(?:.*/)?(?:fixtures|data))/"
)


class Toolchain(Protocol):
    """The steps for one module. One that runs nothing is `not-configured`."""

    # Without this program no step can run.
    program: ClassVar[str | None]

    def __init__(self, module: Module) -> None: ...

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        """Whether a manifest makes a module, given the modules around it, nearest first."""

    def build(self, step: StepRun) -> None: ...

    def vet(self, step: StepRun) -> None: ...

    def test(self, step: StepRun) -> Results | None:
        """`None` if an outer module has already run all of its tests."""

    def format(self, step: StepRun) -> Drift: ...


def toolchain_class(name: str) -> type[Toolchain]:
    found: type[Toolchain] = getattr(import_module(f"{__name__}.{name}"), name.title())
    return found


def own_files(paths: Iterable[str], settings: VerifySettings) -> list[str]:
    is_excluded = path_matcher(settings.exclude)
    return [path for path in paths if not _NOT_OURS.search(path) and not is_excluded(path)]


def find_modules(root: Path, files: Collection[str], settings: VerifySettings) -> list[Module]:
    """By toolchain, and outer modules before inner ones."""
    names = tuple(name for each in MANIFESTS.values() for name in each)
    manifests = [split(path) for path in files if path.endswith(names)]
    modules = []
    for toolchain, own_names in MANIFESTS.items():
        if settings.toolchains is None or toolchain in settings.toolchains:
            folders = {folder or "." for folder, name in manifests if name in own_names}
            if toolchain == "python":
                folders |= _unpackaged(files, folders)
            modules += _modules(toolchain, root, _standing(toolchain, root, folders), files)
    modules = [module for module in modules if _has_work(module)] or modules
    places = {(each.toolchain, each.folder) for each in modules}
    return [
        replace(each, has_outer=any((each.toolchain, f) in places for f in ancestors(each.folder)))
        for each in modules
    ]


def unclaimed_tests(
    files: Iterable[str], modules: list[Module], settings: VerifySettings
) -> list[str]:
    """Test files that are in no module of their language."""
    unclaimed = []
    likely = [path for path in files if "test" in path or ".spec." in path]
    for toolchain, pattern in TEST_FILES.items():
        folders = {each.folder for each in modules if each.toolchain == toolchain}
        if "." not in folders and toolchain in (settings.toolchains or TEST_FILES):
            tests = (path for path in likely if re.search(pattern, path))
            unclaimed += [path for path in tests if folders.isdisjoint(ancestors(path))]
    return unclaimed


def _unpackaged(files: Collection[str], packaged: set[str]) -> set[str]:
    """Python projects that only list their needs. Below the root, as docs do too, tests tell."""
    lists = [split(path) for path in files if path.endswith(_PYTHON_NEEDS)]
    found: set[str] = set()
    for folder in sorted({folder for folder, name in lists if name in _PYTHON_NEEDS}):
        inside = (path for path in files if path.startswith(f"{folder}/"))
        if not folder:
            found.add(".")
        elif (packaged | found).isdisjoint(ancestors(folder)) and any(
            re.search(rf"{TEST_FILES['python']}|/tests\.py$", path) for path in inside
        ):
            found.add(folder)
    return found


def _has_work(module: Module) -> bool:
    """Projects in other languages keep tools' settings in pyproject.toml too."""
    if module.toolchain != "python" or any(name.endswith(".py") for name in module.files):
        return True
    # The root of a workspace has no code, but may have the settings for all of its members.
    config = PythonConfig(replace(module, has_outer=True))
    return bool(module.nested) and config.has_tools


def _standing(toolchain: str, root: Path, folders: set[str]) -> list[str]:
    standing: dict[str, None] = {}
    for folder in sorted(folders, key=lambda folder: (folder != ".", folder)):
        outer = [each for each in ancestors(folder) if each in standing]
        if toolchain_class(toolchain).stands_alone(root, folder, outer):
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
