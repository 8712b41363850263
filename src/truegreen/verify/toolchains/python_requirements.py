"""Telling tests that lack an installed dependency from tests that fail."""

import re
from posixpath import basename

from truegreen.verify.project import Module
from truegreen.verify.toolchains.manifests import read_if_there, read_toml, table_in, value_at

# With a dot in its name, the package is installed and the import is wrong.
_NOT_FOUND = (
    r"(?m)^(?:E +)?ModuleNotFoundError: No module named '(\w+)'\s*(?:.*: ModuleNotFoundError\s*)?\Z"
)
_LISTS = ("project.dependencies", "project.optional-dependencies", "dependency-groups")


def uninstalled(module: Module, failures: list[str]) -> list[str]:
    """The declared dependencies that tests could not import, if that is why each of them failed.

    `failures` is the output of each. An import that the project does not declare stays a failure.
    """
    found = [re.search(_NOT_FOUND, each) for each in failures]
    names = {each[1] for each in found if each}
    if not all(found) or not names:
        return []
    own = {part.removesuffix(".py") for path in module.files for part in path.split("/")}
    is_declared = {name.lower() for name in names} <= _importable_names(module)
    return sorted(names) if is_declared and own.isdisjoint(names) else []


def _importable_names(module: Module) -> set[str]:
    """The names by which the declared packages are likely imported, as `yaml` for PyYAML."""
    names = set()
    for requirement in _requirements(module):
        if package := re.match(r"\s*(\w[\w.-]*)", requirement.lower()):
            words = re.split("[-_.]", package[1])
            names |= {"_".join(words), *words, words[0].removeprefix("py")}
    return names


def _requirements(module: Module) -> list[str]:
    """The entries of pyproject.toml's lists of dependencies, and of requirements files."""
    pyproject = read_toml(module.path / "pyproject.toml")
    entries = list(table_in(pyproject, "tool", "poetry", "dependencies") or ())
    for key in _LISTS:
        value = value_at(pyproject, key)
        for group in value.values() if isinstance(value, dict) else [value]:
            entries += [x for x in group if isinstance(x, str)] if isinstance(group, list) else []
    for path in module.files:
        if re.fullmatch(r".*requirements.*\.(?:txt|in)", basename(path)):
            entries += read_if_there(module.path / path).splitlines()
    return entries
