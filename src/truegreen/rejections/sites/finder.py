"""Decides which of the places that may build an error are sites."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from operator import attrgetter

from msgspec.structs import replace

from truegreen.rejections.sites.model import UNKNOWN_MESSAGE, NoSite, Site, SiteEvidence
from truegreen.rejections.sites.program import Program
from truegreen.rejections.sites.settings import ScanSettings
from truegreen.source.model import Build, Symbol, is_own_class, last_name
from truegreen.source.templates import Template, Templates, fragments, is_known, shown

_KINDS = {"call": "built", "built": "built", "helper": "helper"}
_BUILT_ELSEWHERE = "it raises an error that was built elsewhere"


class SiteFinder:
    def __init__(self, program: Program, settings: ScanSettings) -> None:
        self._program = program
        self._prefix = settings.prefix
        self._errors = {last_name(each.strip()) for each in settings.errors}
        self._lineage = cache(program.linker.lineage)
        self._builds = cache(self._candidates)
        self._factories = cache(self._find_factories)

    def in_file(self, path: str) -> tuple[list[Site], list[NoSite]]:
        sites, left_out = [], []
        texts = Templates(self._program.linker, self._program.project)
        repeats: Counter[str] = Counter()
        for build in self._builds(path):
            lineage, templates = self._type_of(path, build), _messages(path, build, texts)
            makers = () if lineage or templates else self._makers(path, build)
            if reason := self._why_not(build, lineage, templates, makers):
                left_out.append(NoSite(path, build.line, reason, self._unlisted(lineage)))
                continue
            site = self._site(path, build, lineage, templates)
            repeats[site.key] += 1
            count = repeats[site.key]
            sites.append(site if count == 1 else replace(site, key=f"{site.key}-{count}"))
        return sites, left_out

    def _site(
        self, path: str, build: Build, lineage: Sequence[str], templates: Sequence[Template]
    ) -> Site:
        error = lineage[0] if lineage else _error_name(build)
        message = " | ".join(sorted(map(shown, filter(is_known, templates))))
        digest = sha256((message if templates else error).encode()).hexdigest()[:8]
        if not templates:
            message = error if lineage else UNKNOWN_MESSAGE
        function = self._program.modules[path].places[build.place].function
        guard, names = self._program.guard(path, build.place)
        return Site(
            f"{path}:{function}#{digest}",
            path,
            function,
            build.line,
            build.end_line,
            self._program.language,
            _KINDS.get(build.form, "raise"),
            error,
            message,
            fragments(templates[0]) if len(templates) == 1 else (),
            SiteEvidence(guard, self._program.callers(Symbol(path, function)), names=names),
        )

    def _candidates(self, path: str) -> list[Build]:
        found = [
            build
            for build in self._program.modules[path].builds
            if build.form != "call" or self._is_error(self._lineage(path, build.callee))
        ]
        return sorted(found, key=attrgetter("line", "column"))

    def _find_factories(self, path: str) -> set[str]:
        """The functions of a file that build an error without raising it.

        `return cls(...)` does not make one: `raise Error.new("text")` is a site with its own text.
        """
        if (module := self._program.modules.get(path)) is None:
            return set()
        built = [x for x in self._builds(path) if x.form in _KINDS and not is_own_class(x.callee)]
        return {module.places[x.place].function for x in built}

    def _is_error(self, lineage: Sequence[str]) -> bool:
        if not self._errors.isdisjoint(lineage):
            return True
        is_named_so = any(name.endswith(("Error", "Exception", "error")) for name in lineage)
        return is_named_so and "Warning" not in lineage

    def _type_of(self, path: str, build: Build) -> Sequence[str]:
        if build.form == "helper" or not build.callee:
            return ()
        # A function that makes errors is often told which type to make.
        given = (self._lineage(path, each.value) for each in build.arguments if each.kind == "name")
        return self._lineage(path, build.callee) or next(filter(self._is_error, given), ())

    def _makers(self, path: str, build: Build) -> Sequence[Symbol]:
        is_call = build.callee and build.form not in ("built", "helper")
        return self._program.linker.targets(path, build.callee) if is_call else ()

    def _unlisted(self, lineage: Sequence[str]) -> str:
        """The name of a type that `errors` filters out, or else nothing."""
        return lineage[0] if self._errors and lineage and self._errors.isdisjoint(lineage) else ""

    def _why_not(
        self,
        build: Build,
        lineage: Sequence[str],
        templates: Sequence[Template],
        makers: Sequence[Symbol],
    ) -> str | None:
        if build.form == "helper":
            return None
        if build.form == "reraise" or (build.form == "raise-name" and not lineage):
            return _BUILT_ELSEWHERE
        if build.form == "raise-result" and self._is_error(lineage):
            return _BUILT_ELSEWHERE
        if makers and all(each.name in self._factories(each.path) for each in makers):
            return f"it raises an error that `{makers[0].name}` builds"
        if unlisted := self._unlisted(lineage):
            return f"`{unlisted}` is not one of the listed error types"
        if self._prefix and not any(shown(each).startswith(self._prefix) for each in templates):
            return f"its message is not known to start with `{self._prefix}`"
        return None


def _messages(path: str, build: Build, texts: Templates) -> Sequence[Template]:
    choices = (texts.of(path, each) for each in build.arguments)
    return next((each for each in choices if any(map(is_known, each))), ())


def _error_name(build: Build) -> str:
    return build.callee if build.form == "built" else last_name(build.callee) or "Exception"
