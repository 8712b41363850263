"""Node: the `build` and `lint` scripts; the `test` script's runner; and prettier."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from truegreen.verify.format_drift import Drift, drift_named
from truegreen.verify.project import Module, folders_up_to
from truegreen.verify.redaction import uncoloured
from truegreen.verify.results.events import RUNNER_PROBES, probe_environment, read_events
from truegreen.verify.results.judge import judge_tests
from truegreen.verify.results.model import Case, Results
from truegreen.verify.step_run import SHELL, CommandOutput, StepRun
from truegreen.verify.toolchains.manifests import read_if_there, table_in
from truegreen.verify.toolchains.node_imports import imported_files
from truegreen.verify.toolchains.node_scripts import shell_line
from truegreen.verify.toolchains.task_files import calls_of
from truegreen.verify.toolchains.toolchain import Toolchain

_TEST_FILE = re.compile(
    r"(?:(?:^|/)(?:test|__tests__)/.*|(?:^|/)test(?:-[^/]*)?|[._-](?:test|spec))\.[cm]?[jt]sx?$"
)
_RUNNER = re.compile(
    r"\s--test(?![\w-])|(?<![\w.-])(?:jest|vitest|_?mocha|ava)(?:\.m?js)?(?![\w./-])"
)
# A workspace's script that does nothing but call its members' own, which are modules themselves.
_DELEGATES = re.compile(
    r"(?:npx |pnpm |yarn )?(?:turbo|lerna|nx) [^;&|]*"
    r"|(?:npm|pnpm|yarn) (?:[^;&|]* )?(?:--workspaces|-ws|-r|--recursive|workspaces)\b[^;&|]*"
)
_PLACEHOLDER = re.compile(r"""(?:(?:echo (?:"[^"]*"|'[^']*'|[^;&|])*|exit \d|true)[\s;&]*)*""")
_PRETTIER_FILE = re.compile(r"\.prettierrc|prettier\.config\.")
# By step: the script that it runs, and the keys of a package.json that hold its tools' settings.
_PACKAGE_CHECKS = {
    "build": ("build", ()),
    "vet": ("lint", ("eslintConfig", "eslintIgnore", "xo", "standard", "stylelint", "prettier")),
    "test": ("test", ("jest", "ava", "mocha", "c8", "nyc", "tsd", "xo", "standard", "config")),
}
_DEFAULT_LINES = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava"}
# prettier's usual options that take no value, so that a path may follow.
_PRETTIER_SWITCHES = (
    "-c",
    "--check",
    "-w",
    "--write",
    "-l",
    "--list-different",
    "--cache",
    "-u",
    "--ignore-unknown",
)
_OTHER_CHECKERS = {
    "eslint": (r"\.eslintrc|eslint\.config\.", "npx eslint ."),
    "biome": (r"biome\.jsonc?$", "npx biome check"),
}
# Stands in for `node` on PATH, for a script that sets NODE_OPTIONS and so drops our options.
_NODE_SHIM = """#!/bin/sh
case "$NODE_OPTIONS" in *"$TRUEGREEN_NODE_OPTIONS"*) ;; *)
    [ -z "$TRUEGREEN_EVENTS" ] || export NODE_OPTIONS="$TRUEGREEN_NODE_OPTIONS $NODE_OPTIONS"
esac
exec {node} "$@"
"""


class Node(Toolchain):
    program = "node"
    manifests = ("package.json",)
    suffixes = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
    test_files = r"\.(?:test|spec)\.[cm]?[jt]sx?$"
    test_titles = r"""(?<![\w.])(?:it|test)(?:\.\w+)*\(\s*(["'`])(.+?)\1"""
    config_files = {
        r"(?:jest|vitest|vite|ava)\.(?:config|workspace|setup)\.[\w.]+|setupTests\.\w+"
        r"|\.(?:mocha|c8|nyc)rc[\w.]*|mocha\.opts": ("test",),
        r"\.eslint(?:rc[\w.]*|ignore)|(?:eslint|xo|stylelint)\.config\.\w+|\.xo-config[\w.]*"
        r"|biome\.jsonc?|\.oxlintrc\.json|\.stylelint[\w.]+": ("vet",),
        r"\.prettier(?:rc[\w.]*|ignore)|prettier\.config\.\w+": ("vet", "format"),
        r"tsconfig[\w.-]*\.json": ("build", "vet"),
    }
    mixed_files = r"package\.json"
    env_filters = {
        "NODE_OPTIONS": r"--test-only"
        r'|--test-(?:name-pattern|skip-pattern|shard)[= ](?:"[^"]*"|\S+)',
        "MOCHA_OPTIONS": r"(?s)\S.*",
    }
    runs_nested_tests = True
    needs_build = True

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self._package = _package(module.path)
        self._scripts = _scripts(self._package)

    @classmethod
    def is_test_file(cls, path: str, text: str) -> bool:
        if re.search(r"(?:\.(?:test|spec|test-d)|(?:^|/)test)\.[cm]?[jt]sx?$", path):
            return True
        is_likely = _TEST_FILE.search(path) or re.search(r"(?:^|/)specs?/", path)
        return bool(is_likely and path.endswith(cls.suffixes) and cls.titles_in(text))

    @classmethod
    def checks_in(cls, name: str, text: str) -> dict[str, object]:
        package = _parsed(text) or {}
        scripts = _scripts(package)
        checks: dict[str, object] = {
            step: [shell_line(scripts, script), *map(package.get, keys)]
            for step, (script, keys) in _PACKAGE_CHECKS.items()
        }
        formats = [package.get("prettier"), "prettier" in _dependencies(package)]
        return checks | {"format": [*formats, _prettier_paths(scripts)]}

    @classmethod
    def graft(cls, name: str, text: str, donor: str) -> str:
        package, other = _parsed(text) or {}, _parsed(donor) or {}
        for key in ("scripts", *(key for _, keys in _PACKAGE_CHECKS.values() for key in keys)):
            package.pop(key, None)
            package |= {key: other[key]} if key in other else {}
        needs = [table_in(each, "devDependencies") or {} for each in (other, package)]
        return json.dumps(package | {"devDependencies": needs[0] | needs[1]}, indent=2) + "\n"

    def has_work(self) -> bool:
        """A package may only publish data."""
        lines = (self._scripts.get(script, "") for script, _ in _PACKAGE_CHECKS.values())
        has_code = any(name.endswith(self.suffixes) for name in self.module.files)
        return has_code or self._package is None or not all(map(_PLACEHOLDER.fullmatch, lines))

    def script_lines(self) -> dict[str, str]:
        lines = {
            step: shell_line(self._scripts, name) for step, (name, _) in _PACKAGE_CHECKS.items()
        }
        return {step: line for step, line in lines.items() if line}

    def lints_in_tests(self) -> bool:
        lines = self.script_lines()
        linter = re.search(r"lint|\b(?:xo|standard|biome|prettier|tsc)\b", lines.get("test", ""))
        return bool(linter) and "vet" not in lines

    def other_checks(self) -> dict[str, str]:
        lines = " ".join(self.script_lines().values())
        return {
            tool: command
            for tool, (config, command) in _OTHER_CHECKERS.items()
            if "lint" not in self._scripts
            and tool not in lines
            and any(re.match(config, name) for name in self.module.files)
        }

    @staticmethod
    def stands_alone(root: Path, folder: str, outer: list[str]) -> bool:
        """A package.json may be there only to say `"type": "module"`."""
        package = _package(root / folder)
        return not outer or package is None or bool({"name", "scripts"} & package.keys())

    def build(self, step: StepRun) -> None:
        if self._package is None:
            path = self.module.from_root("package.json")
            step.report("step-failed", "fail", "this is not a valid JSON object", path=path)
        elif line := shell_line(self._scripts, "build"):
            step.judge(self._run(step, "build", line))

    def vet(self, step: StepRun) -> None:
        if line := shell_line(self._scripts, "lint"):
            output = self._run(step, "lint", line)
            # ESLint's words for a fault in its own config or installation, not in the code.
            if output.code and "Oops! Something went wrong!" in output.tail:
                step.stop("unrunnable", "ESLint could not start", output=output.tail)
            else:
                step.judge(output)

    def test(self, step: StepRun) -> Results | None:
        files = [name for name in self.module.files if _TEST_FILE.search(name)]
        if files and step.project.tested.issuperset(map(self.module.from_root, files)):
            return None
        line = self._test_line(step, files)
        if line is None:
            return judge_tests(step, Results())
        output = self._run(step, "test", line, self._test_environment(step, line))
        results = read_events(step)
        results.loaded = imported_files(self.module.path, files)
        results.has_test_files |= bool(files)
        if step.stopped:
            # vitest writes its report last, but has by then printed the files that failed.
            failed = re.findall(r"(\S+) \(\d+ tests? \| \d+ failed", uncoloured(output.tail))
            results.errors += [Case(name, "failed", step.from_root(name)) for name in failed]
        elif not results.unfinished:
            named = (self.module.from_root(n) for n in files if re.search(self.test_files, n))
            results.deselected += [name for name in named if name not in step.project.tested]
        # jest and vitest exit with 1 when they find nothing, and node does for a pattern.
        if not results.has_test_files and re.search("No test.* found|Could not find", output.tail):
            return judge_tests(step, Results())
        return judge_tests(step, results, output.code, output.tail)

    def format(self, step: StepRun) -> Drift:
        is_configured = "prettier" in (self._package or {}) or any(
            map(_PRETTIER_FILE.match, self.module.files)
        )
        if not is_configured and "prettier" not in _dependencies(self._package):
            return Drift()
        path, yarn = self._path(step), self._yarn(step)
        prettier = "prettier" if yarn else shutil.which("prettier", path=path)
        if prettier is None:
            step.lacks("prettier", "install the project's packages")
            return Drift()
        command = [*yarn, prettier, "--list-different", "--no-color", *step.arguments]
        output = step.run([*command, *_prettier_paths(self._scripts)], {"PATH": path})
        pattern = r"\[error\] (.+?): \w*SyntaxError|(?!\[(?:error|warn)\]|\(node:|\(Use )(.+)"
        return drift_named(step, output, pattern, "prettier --write")

    def _test_line(self, step: StepRun, files: list[str]) -> str | None:
        """The `test` script if its runner can be counted, or else the runner its files need."""
        script = shell_line(self._scripts, "test") or ""
        if _RUNNER.search(script):
            return script
        is_placeholder = _PLACEHOLDER.fullmatch(script)
        # Its exit code cannot make the step pass, but can fail it. Without `CI`, many runners
        # wait for files to change.
        if not is_placeholder and not (self.module.nested and _DELEGATES.fullmatch(script)):
            step.judge(self._run(step, "test", script, {"CI": "true"}))
        if not files or step.stopped:
            return None
        folders = folders_up_to(self.module.path, step.project.top)
        installed = {name for folder in folders for name in _dependencies(_package(folder))}
        sources = (read_if_there(self.module.path / name) for name in files)
        if any("node:test" in source for source in sources):
            return "node --test"
        for runner, line in _DEFAULT_LINES.items():
            if runner in installed:
                return line
        if is_placeholder:
            return "node --test"
        why = f"`{script}` uses no runner whose tests can be counted"
        step.stop("unrunnable", why, "set `command` and `junit` under [verify.test]")
        return None

    def _test_environment(self, step: StepRun, line: str) -> dict[str, str]:
        """Our reporters get in through NODE_OPTIONS, however deep in a script the runner starts."""
        step.environment.pop("NODE_TEST_CONTEXT", None)
        step.remove_filters(self.env_filters)
        theirs = (step.environment | step.settings.env).get("NODE_OPTIONS", "")
        ours = [
            f"--require={json.dumps(str(RUNNER_PROBES / 'preload.cjs'), ensure_ascii=False)}",
            f"--test-reporter={(RUNNER_PROBES / 'node-reporter.cjs').as_uri()}",
            "--test-reporter-destination=stdout",
        ]
        # With two reporters or more, node wants a destination for each.
        given = " ".join([theirs, line, *step.arguments])
        if not re.search("--test-reporter[= ]", given):
            ours.append("--test-reporter=spec")
        if "--test-reporter-destination" not in given:
            ours.append("--test-reporter-destination=stdout")
        path = self._path(step)
        if node := shutil.which("node", path=path):
            (step.scratch / "node").write_text(_NODE_SHIM.format(node=shlex.quote(node)))
            (step.scratch / "node").chmod(0o755)
        return {
            "PATH": os.pathsep.join([str(step.scratch), path]),
            "NODE_OPTIONS": " ".join([*ours, theirs]),
            "TRUEGREEN_NODE_OPTIONS": " ".join(ours),
            **probe_environment(step),
        }

    def _run(
        self, step: StepRun, name: str, line: str, env: dict[str, str] | None = None
    ) -> CommandOutput:
        """As `npm run` would, but with the line in our hands and without npm's start-up."""
        package = self._package or {}
        facts = {key: package.get(key) for key in ("name", "version")}
        facts |= {f"config_{k}": v for k, v in (table_in(package, "config") or {}).items()}
        environment = {f"npm_package_{key}": str(value) for key, value in facts.items() if value}
        environment |= {"PATH": self._path(step), "npm_lifecycle_event": name, **(env or {})}
        # Older tools keep this cache, which breaks on the ES modules that Node now lets them load.
        environment["DISABLE_V8_COMPILE_CACHE"] = "1"
        line = _with_arguments(line, step.arguments)
        if yarn := self._yarn(step):
            line = shlex.join([*yarn, SHELL, "-c", line])
        return step.run([SHELL, "-c", line], environment)

    def _yarn(self, step: StepRun) -> list[str]:
        """The words that run a command under Yarn Plug'n'Play, which has no node_modules."""
        folders = folders_up_to(self.module.path, step.project.top)
        home = next((each for each in folders if (each / ".pnp.cjs").is_file()), None)
        if home is None:
            return []
        pinned = re.search(
            r"^yarnPath: *[\"']?([^\s\"']+)", read_if_there(home / ".yarnrc.yml"), re.M
        )
        yarn = ["node", str(home / pinned[1])] if pinned else ["yarn"]
        # .pnp.cjs reaches Yarn's cache by a relative path, so a scratch checkout needs its own.
        if step.project.origin and not (mark := step.project.top / ".git/yarn-installed").exists():
            offline = {"YARN_ENABLE_NETWORK": "0", "YARN_ENABLE_IMMUTABLE_INSTALLS": "0"}
            step.ask([*yarn, "install"], offline)
            mark.touch()
        return [*yarn, "exec"]

    def _path(self, step: StepRun) -> str:
        folders = (self.module.path, *self.module.path.parents)
        inherited = (step.environment | step.settings.env).get("PATH", os.defpath)
        return os.pathsep.join([*(str(each / "node_modules/.bin") for each in folders), inherited])


def _with_arguments(line: str, arguments: list[str]) -> str:
    """They go to the test runner, where node wants them before any file; or else to the end."""
    if not arguments:
        return line
    runner = _RUNNER.search(line)
    if runner and "--test" in runner[0]:
        end = runner.end()
    elif runner:
        end = runner.end() + len(re.split(r"[;&|\n]", line[runner.end() :])[0])
    else:
        end = len(re.sub(r"(?:\n\))+$", "", line))
    return f"{line[:end]} {shlex.join(arguments)} {line[end:]}"


def _prettier_paths(scripts: dict[str, str]) -> list[str]:
    """The paths and patterns that the package's own scripts give to prettier, or else `.`."""
    calls = calls_of("prettier", "\n".join(scripts.values()))
    paths = [
        word
        for words in calls
        for before, word in zip(["", *words], words, strict=False)
        if not word.startswith(("-", "$"))
        and (before in _PRETTIER_SWITCHES or before[:1] != "-" or "=" in before)
    ]
    return ["--no-error-on-unmatched-pattern", *dict.fromkeys(paths)] if paths else ["."]


def _package(folder: Path) -> dict[str, Any] | None:
    return _parsed(read_if_there(folder / "package.json"))


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return table_in(json.loads(text))
    except (ValueError, RecursionError):
        return None


def _scripts(package: dict[str, Any] | None) -> dict[str, str]:
    scripts = table_in(package, "scripts") or {}
    return {name: line for name, line in scripts.items() if isinstance(line, str)}


def _dependencies(package: dict[str, Any] | None) -> set[str]:
    kinds = ("dependencies", "devDependencies")
    return {name for kind in kinds for name in table_in(package, kind) or ()}
