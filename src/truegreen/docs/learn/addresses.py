"""Lessons about where steps go: placeholders for the host or an output file, and download hosts.

They come from a dry run, so nothing is sent to find out.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct

from truegreen.docs.learn.lessons import Lesson, where
from truegreen.docs.model import StepResult
from truegreen.docs.run.hosts import HostList
from truegreen.docs.run.unsent import Foreign, KnownForeign
from truegreen.docs.settings import DocsSettings
from truegreen.shell.placeholders import Undefined

# A placeholder that is made of these words names the one server that the docs are about.
_GENERIC_WORDS = frozenset((
    "addr", "address", "api", "app", "base", "domain", "endpoint", "external", "host", "hostname",
    "http", "instance", "ip", "local", "my", "name", "or", "public", "root", "server", "the",
    "uri", "url", "your",
))  # fmt: skip
_SAVES_TO = r"""\s(?:-o|--output|>)[\s'"]*"""
_FILE_PATH = r"(?i).*\.(?:sh|zip|gz|tgz|xz|bz2|deb|rpm|key|asc|gpg|txt|csv|(?:nd)?json|ya?ml|toml)"


class _Use(Struct):
    """A placeholder at the start of a step's URL."""

    step: StepResult
    has_scheme: bool
    has_port: bool
    path: str


def host_placeholders(
    steps: Sequence[StepResult], settings: DocsSettings, project: str
) -> Iterator[Lesson]:
    """`vars` for each placeholder that stands where the usual host does.

    `project` is the name of the project's folder.
    """
    uses: dict[str, list[_Use]] = defaultdict(list)
    for step in steps:
        if isinstance(step.problem, Undefined) and (use := _use_in(step, step.problem.name)):
            uses[step.problem.name].append(use)
    main = _steps_for_main_target(steps, settings)
    hosts = Counter(x.origins[-1].authority for x in main if ".invalid" not in x.origins[-1].host)
    host = next((each for each, _ in hosts.most_common(1)), "localhost")
    paths = {step.request_path for step in main}
    names = f"{project} {settings.app} {settings.serve}".lower()
    sizes = sorted([len(main), *map(len, uses.values())], reverse=True)
    for name, its in uses.items():
        prefix = _missing_prefix(its, paths)
        is_usual = len(its) == sizes[0] > sizes[1]
        is_main = is_usual or _is_named_for_the_app(name, names)
        has_twin = any(_share_a_page(its, other) for other in uses.values() if other is not its)
        is_sure = (is_main and not settings.services) or (
            not has_twin and _has_known_paths(its, prefix, paths)
        )
        own = [use.step for use in its]
        reason = f"stands for the host {where(own)}"
        lesson = Lesson("vars", {name: _value(its, host, prefix)}, reason, own)
        if any(step.is_marked for step in own):
            yield lesson.undecided("that is red in a marked block")
        else:
            yield lesson if is_sure else lesson.undecided("it may mean another server")


def port_placeholders(steps: Sequence[StepResult], settings: DocsSettings) -> Iterator[Lesson]:
    """`vars` for a placeholder that stands for the port, if the docs have only one such."""
    uses: dict[str, list[StepResult]] = defaultdict(list)
    for step in steps:
        if isinstance(step.problem, Undefined) and not step.is_marked:
            written = _written(step.problem.name)
            if re.search(rf"(?:localhost|127\.0\.0\.1|[\w>}}]):(?:{written})/", step.source):
                uses[step.problem.name].append(step)
    ports = Counter(x.origins[-1].port for x in _steps_for_main_target(steps, settings))
    port = next((each for each, _ in ports.most_common() if each), 80)
    for name, its in uses.items():
        lesson = Lesson("vars", {name: str(port)}, f"stands for the port {where(its)}", its)
        is_sure = _words_in(name) <= _GENERIC_WORDS | {"port", "number"} and not settings.services
        yield lesson if is_sure else lesson.undecided("it may mean another server")


def output_placeholders(steps: Sequence[StepResult]) -> Iterator[Lesson]:
    """`vars` for a placeholder that only names the file to save an answer in. Any name will do."""
    uses: dict[str, list[StepResult]] = defaultdict(list)
    for step in steps:
        if isinstance(step.problem, Undefined) and not step.is_marked:
            uses[step.problem.name].append(step)
    for name, its in uses.items():
        saved = rf"{_SAVES_TO}(?:{_written(name)})"
        rests = [re.subn(saved, "", step.source) for step in its]
        if all(count and not re.search(_written(name), rest) for rest, count in rests):
            reason = f"names an output file {where(its)}"
            yield Lesson("vars", {name: "answer.out"}, reason, its)


def foreign_hosts(steps: Sequence[StepResult]) -> Iterator[Lesson]:
    """`foreign_hosts` for each host from which the docs only download files."""
    by_host: dict[str, list[StepResult]] = defaultdict(list)
    for step in steps:
        if isinstance(step.problem, Foreign) and step.origins:
            by_host[step.origins[0].authority].append(step)
    for host, its in by_host.items():
        open_steps = [step for step in its if not isinstance(step.problem, KnownForeign)]
        if not (open_steps and re.fullmatch(r"[\w.-]+(?::\d+)?", host)):
            continue
        if all(map(_is_download, open_steps)):
            yield Lesson("foreign_hosts", [host], f"downloads {where(open_steps)}", open_steps)
        else:
            reason = (
                f"named {where(open_steps)}; if it is this project's, put it in `hosts` instead"
            )
            yield Lesson("foreign_hosts", [host], reason, is_decided=False)


def _is_download(step: StepResult) -> bool:
    is_file = re.fullmatch(_FILE_PATH, step.request_path)
    return bool(is_file) and step.method == "GET" and not step.expected.claims


def _steps_for_main_target(steps: Sequence[StepResult], settings: DocsSettings) -> list[StepResult]:
    others = HostList(host for service in settings.services.values() for host in service.hosts)
    ready = [step for step in steps if step.origins and not step.problem]
    return [step for step in ready if not others.closeness(step.origins[-1])]


def _written(name: str) -> str:
    """A pattern for the ways in which a page may write a variable or a placeholder."""
    escaped = re.escape(name)
    return rf"(?:\$\{{?|<|\{{+ ?)?{escaped}(?: ?\}}+|>)?" if name.isidentifier() else escaped


def _use_in(step: StepResult, name: str) -> _Use | None:
    url = rf"""(?<![^\s'"])(\w+://)?{_written(name)}"?(:[^/\s]+)?(/[^\s'"?]*)"""
    found = re.search(url, step.source)
    # After `@`, `-o` or `>`, it is the folder of a file.
    if found is None or re.search(r"(?:-[oT]|--output|>)[\s'\"]*$", step.source[: found.start()]):
        return None
    return _Use(step, bool(found[1]), bool(found[2]), found[3])


def _value(uses: Sequence[_Use], host: str, prefix: str) -> str:
    if any(use.has_port for use in uses):
        return re.sub(r":\d+$", "", host)
    return ("" if any(use.has_scheme for use in uses) else "http://") + host + prefix


def _missing_prefix(uses: Sequence[_Use], paths: set[str]) -> str:
    """A prefix such as `/api/v1` that all other steps have, and the placeholder stands for."""
    common = posixpath.commonpath(paths) if paths and all(x[:1] == "/" for x in paths) else ""
    prefix = re.match(r"(?:/(?:api|rest|v\d[\w.]*)(?=/|$))*", common)[0]  # type: ignore[index]
    is_written = any(re.match(r"/(?:api|rest|v\d[\w.]*)(?:/|$)", use.path) for use in uses)
    return "" if is_written else prefix


def _words_in(name: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _is_named_for_the_app(name: str, names: str) -> bool:
    """Whether a placeholder's name is generic, as `API_URL`, or made of words in `names`."""
    known = re.findall(r"[a-z]+", names)
    own = _words_in(name) - _GENERIC_WORDS
    return all(len(word) > 3 and any(each.startswith(word) for each in known) for word in own)


def _has_known_paths(uses: Sequence[_Use], prefix: str, paths: set[str]) -> bool:
    """Whether most of its paths, and more than one, are also requested of the usual host."""
    own = {prefix + use.path for use in uses}
    return len(own & paths) > max(len(own) / 2, 1)


def _share_a_page(one: Sequence[_Use], other: Sequence[_Use]) -> bool:
    """Whether two placeholders are on one page. They then mean two servers, as old and new."""
    return not {use.step.page for use in one}.isdisjoint(use.step.page for use in other)
