"""The commands that a project runs on itself, in its Makefile, tox.ini, CI workflows and the like.

They are only read, to learn which tools the project uses and on which files. None is run.
"""

import re
from pathlib import Path

from truegreen.verify.toolchains.manifests import read_if_there

TASK_FILES = (
    r"(?i:makefile|justfile)|tox\.ini|tox\.toml|noxfile\.py|tasks\.py|Taskfile\.ya?ml"
    r"|\.gitlab-ci\.yml|\.travis\.yml|\.pre-commit-config\.yaml"
)
_TASK_PATHS = re.compile(
    rf"{TASK_FILES}|pyproject\.toml|\.github/workflows/[^/]*|\.circleci/config\.yml"
    r"|(?:(?:scripts?|bin|ci|\.ci)/)?[\w-]*(?:lint|check|test|run)[\w-]*(?:\.sh)?"
)
# What may come before a program's name: a key, a list's dash, and the words of a wrapper.
_KEY = re.compile(r"^[\s@-]*(?:(?:run|entry|id|script): |[\w-]+\s+=\s*\[?|session\.run\()?[\s@-]*")
_WRAPPER = re.compile(
    r"uvx?|npx|poetry|pdm|hatch|pipenv|pipx|coverage|run|exec|\S*python\S*|-\S+|\w+=\S*|\S+:"
    r"|\$\S+",
    re.IGNORECASE,
)
# Lists of packages to install, in which a tool's name can start a line too.
_REQUIREMENTS = re.compile(
    r"^[ \t]*(?:deps|additional_dependencies)[ \t]*[=:].*"
    r"(?:\n[ \t]+[^\s=:]+(?:: \S+|[<>=~]=?\S+)?$)*",
    re.MULTILINE,
)


def read_tasks(folder: Path, files: list[str]) -> str:
    """The text of the task files among a folder's `files`."""
    texts = []
    for name in filter(_TASK_PATHS.fullmatch, files):
        text = read_if_there(folder / name)
        if name == "pyproject.toml":
            tables = (
                r"^\[tool\.(?:poe|pdm\.scripts|taskipy|tox|hatch\.envs\S*scripts)(?s:.*?)(?=^\[|\Z)"
            )
            text = "\n".join(re.findall(tables, text, re.MULTILINE))
        texts.append(text)
    return "\n".join(texts)


def calls_of(program: str, tasks: str) -> list[list[str]]:
    """The arguments of each command that runs `program`, which is a pattern."""
    text = _REQUIREMENTS.sub("", re.sub(r"(?m)(?:^|\s)#.*", "", tasks).replace("\\\n", " "))
    call = re.compile(rf"(?:\S*[/}}])?(?:{program})(?: (.*))?")
    calls = []
    for line in filter(re.compile(program).search, re.split(r"[\n;&|]", text.replace('", "', " "))):
        words = re.sub(r"""["']|[\])],?$""", "", _KEY.sub("", line.strip()[:1000])).split()
        while words and not (found := call.fullmatch(" ".join(words))):
            words = words[1:] if _WRAPPER.fullmatch(words[0]) else []
        if words and found:
            calls.append((found[1] or "").split())
    return calls


def paths_given(calls: list[list[str]], folder: Path) -> list[str]:
    """The paths that the calls name. Empty if one names none, and so takes the default."""
    paths: dict[str, None] = {}
    for words in calls:
        named = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if not re.match(r"--(?:extend-)?(?:config|exclude|cache)[\w-]*$", before)
            and not word.startswith(("-", "/", ".."))
            and (folder / word[:200]).exists()
        ]
        if not named:
            return []
        paths |= dict.fromkeys(named)
    return [*paths]
