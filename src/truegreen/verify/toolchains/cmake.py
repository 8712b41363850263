"""C and C++ with CMake: `cmake --build` and CTest."""

import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path
from posixpath import dirname

from truegreen.core.parallel import cores
from truegreen.verify.project import is_inside
from truegreen.verify.record import digest
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.junit import read_junit
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import StepRun
from truegreen.verify.toolchains.manifests import files_in_depfiles, read_if_there
from truegreen.verify.toolchains.toolchain import TEST_LAYOUT, Toolchain

_ENABLES_TESTS = re.compile(r"^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)", re.I | re.M)
_TEST_OPTION = re.compile(r'^\s*option\s*\(\s*(\w*TEST\w*)\s+"[^"]*"\s*(?:OFF)?\s*\)', re.I | re.M)
_MISSING = re.compile(
    r"Could NOT find \S+|Could not find a package configuration file|No CMAKE_\w+_COMPILER could"
    r"|unable to find a build program|CMake [\d.]+ or higher is required"
    r"|Failed to clone|Each download failed"
)


class CMake(Toolchain):
    program = "cmake"
    manifests = ("CMakeLists.txt",)
    suffixes = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp")
    test_files = r"(?:^|/)(?:test_[^/]*|[^/]*_test|test)\.(?:c|cc|cpp|cxx)$"
    mixed_files = r"CMakeLists\.txt|.*\.cmake"
    needs_build = True

    @classmethod
    def find_folders(cls, root: Path, files: Collection[str]) -> set[str]:
        """Without tests, a CMakeLists.txt is usually how another language builds an extension."""
        folders = super().find_folders(root, files)
        scripts = (path for path in files if path.endswith(("CMakeLists.txt", ".cmake")))
        testing = [
            dirname(path) or "."
            for path in (scripts if folders else ())
            if _ENABLES_TESTS.search(read_if_there(root / path))
        ]
        return {folder for folder in folders if any(is_inside(each, folder) for each in testing)}

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        text = read_if_there(root / folder / "CMakeLists.txt")
        return not outer and re.search(r"^\s*project\s*\(", text, re.I | re.M) is not None

    @classmethod
    def checks_in(cls, name: str, text: str) -> dict[str, object]:
        return {TEST_LAYOUT: re.findall(r".*(?:test|add_subdirectory).*", text, re.IGNORECASE)}

    def build(self, step: StepRun) -> None:
        folder = self._build_folder(step)
        if not folder.exists():
            shutil.rmtree(folder.parent, ignore_errors=True)
        output = step.run(["cmake", "-S", ".", "-B", str(folder), *step.arguments])
        if output.code and (missing := _MISSING.search(output.tail)):
            step.stop("unrunnable", f"CMake says: {missing[0]}", output=output.tail)
        elif output.code == 0:
            step.check(["cmake", "--build", str(folder), "--parallel", str(cores())])
        else:
            step.judge(output)

    def test(self, step: StepRun) -> Results:
        folder, results = self._build_folder(step), Results()
        ctest = ["ctest", "--test-dir", str(folder), *step.arguments]
        if not (folder / "cmake_install.cmake").exists():
            why = "CMake has not configured the project"
            step.stop("unrunnable", why, "fix the build step; `args` under it go to CMake")
            return results
        planned = self._listed(step, ctest)
        if not planned and not step.stopped:
            return self._without_tests(step)
        report = step.scratch / "junit.xml"
        output = step.run([*ctest, "--output-on-failure", "--output-junit", str(report)])
        if report.exists():
            read_junit(report.read_bytes(), report.name, results)
        results.has_test_files = True
        results.planned = planned
        results.ended = {case.title for case in results.cases.values()}
        if step.arguments:
            results.deselected = sorted({*self._listed(step, ctest[:3])} - {*planned})
        results.loaded = files_in_depfiles(folder.rglob("*.o.d"), folder)
        if "Unable to find executable" in output.tail:
            fix = (
                "if the build step passed, name the target that builds them: under [verify.steps."
                "ctest], set `command` and `junit`"
            )
            step.stop("unrunnable", "some test programs were not built", fix, output.tail)
        return judge_tests(step, results, output.code, output.tail)

    def _listed(self, step: StepRun, ctest: list[str]) -> list[str]:
        text = "\n".join(step.ask([*ctest, "--show-only=json-v1"]).lines())
        found = re.search(r"^\{$.*^\}$", text, re.MULTILINE | re.DOTALL)
        tests = json.loads(found[0]).get("tests", []) if found else []
        return [test["name"].partition("[")[0] for test in tests]

    def _without_tests(self, step: StepRun) -> Results:
        options = _TEST_OPTION.findall(read_if_there(self.module.path / "CMakeLists.txt"))
        if options:
            fix = f'under [verify.build], set args = {{ cmake = ["-D{options[0]}=ON"] }}'
            step.stop("unrunnable", f"CTest has no tests while {options[0]} is off", fix)
        return judge_tests(step, Results())

    def _build_folder(self, step: StepRun) -> Path:
        """CMake remembers an option's first value, so other settings get another folder."""
        scripts = [
            name for name in self.module.files if re.search(f"(?:{self.mixed_files})$", name)
        ]
        texts = [read_if_there(self.module.path / name) for name in scripts]
        key = digest([str(self.module.path), step.project.settings.build.args, texts])
        return step.project.cache / "cmake" / digest(self.module.folder)[:8] / key[:16]
