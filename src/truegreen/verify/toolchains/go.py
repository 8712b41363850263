"""Go: `go build`, `go vet`, `go test -json` and gofmt."""

import json
import re
import shutil
from pathlib import Path
from posixpath import dirname
from typing import Any

from truegreen.verify.format_drift import Drift, drift_named
from truegreen.verify.project import Module
from truegreen.verify.results.go_events import declared_in, read_go_events
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.model import Results
from truegreen.verify.step_run import CommandOutput, StepRun
from truegreen.verify.toolchains.toolchain import Toolchain

_FILTER = re.compile(r"(?:^|\s)--?(?:test\.)?(?:run|skip)\b")
_BUILD_TAGS = re.compile(r"--?(?:tags=.*|race|msan|asan)$")
_FILES_AT_ONCE = 2000


class Go(Toolchain):
    """Every go.mod is a module: `./...` stops at each, in a workspace too."""

    program = "go"
    manifests = ("go.mod",)
    suffixes = (".go",)
    test_files = r"_test\.go$"
    test_titles = r"^func ((?:Test|Fuzz|Example)(?!Main\b)\w*)\("
    config_files = {r"\.golangci\.\w+|staticcheck\.conf": ("vet",)}
    # Some of these flags fake a run, swap its sources, or let go rewrite go.mod.
    env_filters = {
        "GOFLAGS": r"""(?<!\S)(['"])?--?(?:test\.)?(?:run|skip|list|short|failfast|count|timeout"""
        r"""|bench|fuzz|exec|overlay|n|c|o|mod=mod)(?(1)(?:=.*?)?\1|(?:=\S*)?)(?!\S)"""
    }

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._facts: dict[str, str] = {}
        self._overrides: dict[str, str] = {}

    def other_checks(self) -> dict[str, str]:
        is_configured = any(name.startswith(".golangci.") for name in self.module.files)
        return {"golangci-lint": "golangci-lint run"} if is_configured else {}

    def build(self, step: StepRun) -> None:
        # Without `-o`, a module with one main package gets a binary dropped in it.
        self._check(step, ["go", "build", "-o", "/dev/null", *step.arguments, "./..."])

    def vet(self, step: StepRun) -> None:
        self._check(step, ["go", "vet", *step.arguments, "./..."])

    def test(self, step: StepRun) -> Results:
        self._prepare(step)
        listed = self._packages(step)
        # An entry without a folder is an error, which `go test` goes on to report.
        packages = [each for each in listed if "Dir" in each]
        targets, left_out = ["./..."], self._left_out(step, packages)
        if step.project.only is not None:
            wanted = {dirname(name) or "." for name in step.project.only}
            listed = packages = [p for p in packages if step.from_root(p["Dir"]) in wanted]
            targets = [each["ImportPath"] for each in packages]
        if not listed:
            return judge_tests(step, Results(deselected=left_out))
        folders = {each["ImportPath"]: Path(each["Dir"]) for each in packages}
        declared = {
            each["ImportPath"]: declared_in(
                Path(each["Dir"], name).read_text("utf-8", "replace")
                for name in each.get("TestGoFiles", []) + each.get("XTestGoFiles", [])
            )
            for each in packages
        }

        def locate(package: str, text: str) -> tuple[str | None, int | None]:
            place = step.place_in(text, folders.get(package))
            return place if place[0] else step.place_in(text)

        # go's own timeout would end a slow run with a panic, which reads as a failure.
        output = step.run(
            ["go", "test", "-json", "-count=1", "-timeout=0", *targets, *step.arguments]
        )
        flags = " ".join([*step.arguments, step.settings.env.get("GOFLAGS", "")])
        results, built, tested = read_go_events(
            output.lines(), declared, bool(_FILTER.search(flags)), locate
        )
        printed = step.transcript[-1] = built + tested
        # Only what go itself printed counts here: a test may print anything.
        if _set_aside_mishap(step, output, built):
            results.errors.clear()
        results.has_test_files = any(name.endswith("_test.go") for name in self.module.files)
        results.deselected += left_out
        results.loaded = _files(packages, "GoFiles", "CgoFiles", "TestGoFiles", "XTestGoFiles")
        return judge_tests(step, results, output.code, printed)

    def format(self, step: StepRun) -> Drift:
        self._prepare(step)
        # The gofmt that came with this go, whatever else is on PATH.
        gofmt = shutil.which(f"{self._facts.get('GOROOT')}/bin/gofmt") or shutil.which("gofmt")
        if gofmt is None:
            step.lacks("gofmt", "install the gofmt that comes with go")
            return Drift()
        # gofmt would walk into vendor and testdata, so it is handed the files.
        names = [f"./{name}" for name in self.module.files if name.endswith(".go")]
        files = []
        for start in range(0, len(names), _FILES_AT_ONCE):
            output = step.run(
                [gofmt, "-l", *step.arguments, *names[start : start + _FILES_AT_ONCE]]
            )
            files += drift_named(step, output, r"(\./.*?)(?::\d+:\d+: .*)?$", "").files
        return Drift(files, "gofmt -w")

    def _left_out(self, step: StepRun, packages: list[dict[str, Any]]) -> list[str]:
        """Test files behind a build tag. go does not list a package if all of its files are."""
        built = set(map(step.from_root, _files(packages, "TestGoFiles", "XTestGoFiles")))
        tests = (self.module.from_root(n) for n in self.module.files if n.endswith("_test.go"))
        return [name for name in tests if name not in built]

    def _check(self, step: StepRun, command: list[str]) -> None:
        self._prepare(step)
        output = step.run(command)
        if re.search(r"\Ago: warning: .* matched no packages", output.tail):
            step.is_measured = False
        elif not _set_aside_mishap(step, output, output.tail):
            step.judge(output)

    def _prepare(self, step: StepRun) -> None:
        if not self._facts:
            self._learn(step)
        # As go sees them: `go env -w` can set flags too.
        step.environment |= {"GOFLAGS": self._facts.get("GOFLAGS", ""), **self._overrides}
        step.remove_filters(self.env_filters)

    def _learn(self, step: StepRun) -> None:
        inherited = {"GOFLAGS": step.environment.get("GOFLAGS", "")}
        asked = step.ask(
            ["go", "env", "-json", "GOFLAGS", "GOROOT", "GOVERSION", "GOWORK"], inherited
        )
        self._facts = next(iter(_objects(asked)), inherited)
        step.project.tools["go"] = self._facts.get("GOVERSION", "").removeprefix("go")
        if workspace := self._facts.get("GOWORK", "").removeprefix("off"):
            members = step.ask(["go", "list", "-m", "-f", "{{.Dir}}"], {"GOFLAGS": " "})
            is_member = members.code or str(self.module.path) in members.lines()
            # go refuses to work in a module that the go.work above it leaves out.
            if not is_member or not Path(workspace).resolve().is_relative_to(step.project.top):
                self._overrides["GOWORK"] = "off"

    def _packages(self, step: StepRun) -> list[dict[str, Any]]:
        words = re.sub(r"(-tags)\0", r"\1=", "\0".join(step.arguments)).split("\0")
        fields = "-json=Dir,ImportPath,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles"
        output = step.ask(
            ["go", "list", "-e", "-find", fields, *filter(_BUILD_TAGS.match, words), "./..."]
        )
        if not _set_aside_mishap(step, output, output.tail):
            step.judge(output)
        return _objects(output)


def _files(packages: list[dict[str, Any]], *kinds: str) -> set[str]:
    return {f"{p['Dir']}/{name}" for p in packages for kind in kinds for name in p.get(kind, [])}


def _objects(output: CommandOutput) -> list[dict[str, Any]]:
    """The JSON objects that go prints, among its warnings."""
    text = "\n".join(output.lines())
    return [json.loads(each) for each in re.findall(r"^\{$.*?^\}$", text, re.MULTILINE | re.DOTALL)]


def _set_aside_mishap(step: StepRun, output: CommandOutput, text: str) -> bool:
    """go exits with 1 whether the code is wrong or its compiler was killed."""
    if not output.code:
        return False
    if re.search(r"^\S+: \S+/(?:compile|link|vet): signal: (?:killed|terminated)$", text, re.M):
        step.stop("killed", "the compiler was killed by a signal", output=text)
    elif re.search(r'Get "https?://\S+": |module lookup disabled|toolchain not available', text):
        step.stop("unrunnable", "a download failed", "run `go mod download`", text)
    elif found := re.search(r'^cgo: C compiler "(.*?)" not found', text, re.M):
        step.lacks(found[1], "install it, name another in CC, or set CGO_ENABLED=0")
    return step.stopped is not None
