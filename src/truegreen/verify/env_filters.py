"""What in the environment narrows a test run, where no record would show it."""

import re

_EVERYTHING = r"(?s)\S.*"
# By toolchain: each variable, and the parts of its value that are taken out.
_FILTERS = {
    # These also fake a run, swap its sources, or let go rewrite go.mod.
    "go": {
        "GOFLAGS": r"""(?<!\S)(['"])?--?(?:test\.)?(?:run|skip|list|short|failfast|count|timeout"""
        r"""|bench|fuzz|exec|overlay|n|c|o|mod=mod)(?(1)(?:=.*?)?\1|(?:=\S*)?)(?!\S)"""
    },
    "python": dict.fromkeys(("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTHONOPTIMIZE"), _EVERYTHING),
    "node": {
        "NODE_OPTIONS": r'--test-only|--test-(?:name-pattern|skip-pattern|shard)[= ](?:"[^"]*"|\S+)'
    },
}
_FILTERS["custom"] = {name: rule for each in _FILTERS.values() for name, rule in each.items()}


def take_out_filters(environment: dict[str, str], toolchain: str) -> list[tuple[str, str]]:
    """Gives each variable's name with what it lost."""
    lost = []
    for name, pattern in _FILTERS[toolchain].items():
        value = environment.get(name, "")
        if parts := [found[0] for found in re.finditer(pattern, value)]:
            lost += [(name, part) for part in parts]
            # An empty GOFLAGS would fall back to what `go env -w` has stored.
            environment[name] = re.sub(pattern, " " if name == "GOFLAGS" else "", value)
    return lost
