"""The scanned files of one language, linked: who uses each function, and under which guards."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache, cached_property
from operator import attrgetter
from posixpath import dirname

from truegreen.core.git import project_files
from truegreen.rejections.sites.model import SiteCaller
from truegreen.rejections.sites.source_files import SourceFiles, files_naming
from truegreen.source.language import SourceTree, language, language_name
from truegreen.source.model import CALLED, SourceModule, Symbol, last_name

# A file, a reference in it, whether that takes a function as a value, and the places that do.
_Use = tuple[str, str, bool, list[int]]


class Program:
    def __init__(self, name: str, paths: Iterable[str], project: SourceTree) -> None:
        self.language = name
        self.modules: Mapping[str, SourceModule] = {path: project.module(path) for path in paths}
        self.linker = language(name).link(self.modules, project)
        self.project = project
        self.callers = cache(self._find_callers)
        self._uses_by_target = cache(self._resolve)
        self._names = cache(self._read_names)
        self._caller = cache(self._describe_caller)

    @cached_property
    def functions(self) -> dict[str, list[Symbol]]:
        """By last name."""
        found = defaultdict(list)
        for path, module in self.modules.items():
            for name in module.functions:
                found[name.rpartition(".")[2]].append(Symbol(path, name))
        return dict(found)

    def _find_callers(self, function: Symbol) -> tuple[SiteCaller, ...]:
        found = [
            self._caller(path, place, as_value)
            for name in sorted(self.linker.aliases(function))
            for path, _, as_value, places in self._uses_by_target(name).get(function, ())
            for place in places
        ]
        found.sort(key=attrgetter("function", "as_value", "guard"))
        return tuple(found)

    def calls_with_a_message(self, function: Symbol) -> int:
        return sum(
            self.modules[path].worded_calls.get(reference, 0)
            for name in self.linker.aliases(function)
            for path, reference, as_value, _ in self._uses_by_target(name).get(function, ())
            if not as_value
        )

    def _resolve(self, name: str) -> dict[Symbol, list[_Use]]:
        found = defaultdict(list)
        for use in self._uses.get(name, ()):
            for target in self.linker.targets(use[0], use[1]):
                found[target].append(use)
        return found

    @cached_property
    def _uses(self) -> dict[str, list[_Use]]:
        found = defaultdict(list)
        for path, module in self.modules.items():
            for as_value, table in ((False, module.calls), (True, module.mentions)):
                for reference, places in table.items():
                    found[last_name(reference)].append((path, reference, as_value, places))
        return found

    def _describe_caller(self, path: str, place: int, as_value: bool) -> SiteCaller:
        guard, names = self.guard(path, place)
        return SiteCaller(
            f"{path}:{self.modules[path].places[place].function}", guard, as_value, names
        )

    def guard(self, path: str, place: int) -> tuple[tuple[str, ...], dict[str, str]]:
        module = self.modules[path]
        conditions = [module.conditions[index] for index in module.places[place].guard]
        if not conditions:
            return (), {}
        names = self._names("".join([each.names for each in conditions]))
        return tuple([each.text for each in conditions]), names

    def _read_names(self, lines: str) -> dict[str, str]:
        names: dict[str, str] = {}
        for line in sorted(set(lines.splitlines())):
            name, _, origin = line.partition(" ")
            if origin != CALLED or name in self.functions:
                names[name] = f"{names[name]}, {origin}" if name in names else origin
        return names


class ProgramFunctions:
    def __init__(self, programs: Sequence[Program], files: SourceFiles) -> None:
        self._programs = programs
        self._files = files

    def is_used_outside(self, name: str) -> bool:
        root, word = self._files.root, last_name(name)
        scanned = {path for program in self._programs for path in program.modules}
        # Another Go package's tests use the public interface. A package's own tests would keep a
        # function alive that the program no longer calls.
        own = set(map(dirname, scanned))
        tests = [x for x in project_files(root) if x.endswith("_test.go") and dirname(x) not in own]
        others = list(files_naming(root, word, tests))
        wider = [
            Program(x.language, [*x.modules, *_written_in(x.language, others)], self._files)
            for x in self._programs
        ]
        return any(ProgramFunctions(wider, self._files).uses(name, scanned))

    def calls_with_a_message(self, path: str, function: str) -> int:
        holding = (program for program in self._programs if path in program.modules)
        return sum(each.calls_with_a_message(Symbol(path, function)) for each in holding)

    def exists(self, function: str) -> bool:
        path, _, name = function.rpartition(":")
        modules = [each.modules[path] for each in self._programs if path in each.modules]
        # The top level of a file is there for as long as the file.
        return any(
            name[0] == "<" or name in each.functions or name in each.types or name in each.constants
            for each in modules
        )

    def uses(self, name: str, defined_in: Container[str] | None = None) -> list[bool]:
        return [
            any(
                each.function != f"{function.path}:{function.name}"
                for each in program.callers(function)
            )
            for program in self._programs
            for function in program.functions.get(last_name(name), ())
            if _is_named(function, name) and (defined_in is None or function.path in defined_in)
        ]


def _written_in(name: str, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if language_name(path) == name]


def _is_named(function: Symbol, name: str) -> bool:
    """A name may start with the function's type, file or folder, or with a variable."""
    owner = name.rpartition(".")[0].rpartition(".")[2]
    is_of_a_variable = owner[:1].islower() and "." in function.name
    around = function.path.replace("/", ".").split(".") + function.name.split(".")[:-1]
    return not owner or owner in around or is_of_a_variable
