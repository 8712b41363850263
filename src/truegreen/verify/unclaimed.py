"""Tests and checks that a project has, and that no step of the run covers."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, normpath, splitext

from truegreen.core.findings import Finding
from truegreen.core.wording import some_of
from truegreen.verify.project import Module, Project, ancestors, is_inside
from truegreen.verify.results.model import Results
from truegreen.verify.toolchains import TOOLCHAINS
from truegreen.verify.toolchains.manifests import read_if_there

_JVM_TESTS = r"(?:^|/)src/test/.*\.(?:java|kt|scala|groovy)$"
# Build tools without a toolchain: a manifest, its tests, and a command with the report it writes.
_OTHER_LANGUAGES = (
    (r"pom\.xml", _JVM_TESTS, "mvn -q test", "**/target/surefire-reports/*.xml"),
    (
        r"build\.gradle(?:\.kts)?",
        _JVM_TESTS,
        "./gradlew cleanTest test",
        "**/build/test-results/**/*.xml",
    ),
    (r"build\.sbt", _JVM_TESTS, "sbt test", "**/target/test-reports/*.xml"),
    (
        r"Gemfile",
        r"_spec\.rb$",
        "bundle exec rspec -f RspecJunitFormatter -o junit.xml",
        "junit.xml",
    ),
    (r"Gemfile", r"(?:_test|/test_[^/]*)\.rb$", "bundle exec rake test", "test/reports/*.xml"),
    (r"composer\.json", r"Test\.php$", "vendor/bin/phpunit --log-junit junit.xml", "junit.xml"),
    (r".*\.[cf]sproj", r"Tests?\.[cf]s$", "dotnet test --logger junit", "**/TestResults/*.xml"),
    (r"mix\.exs", r"_test\.exs$", "mix test --formatter JUnitFormatter", "_build/**/*junit*.xml"),
    (
        r"Package\.swift",
        r"Tests/.*\.swift$",
        "swift test --parallel --xunit-output junit.xml",
        "junit*.xml",
    ),
    (r"pubspec\.yaml", r"_test\.dart$", "dart test -r json | tojunit -o junit.xml", "junit.xml"),
    (
        r"meson\.build",
        r"(?:^|/)tests?/.*\.(?:c|cc|cpp)$",
        "meson test -C build",
        "build/meson-logs/*.junit.xml",
    ),
    (
        r"(?:MODULE|BUILD)\.bazel",
        r"Test\.(?:java|kt)$|_test\.cc$",
        "bazel test //...",
        "bazel-testlogs/**/test.xml",
    ),
)


def unclaimed_tests(project: Project, modules: Sequence[Module]) -> Iterator[Finding]:
    """Test files in no module of their language, and in the folder of no test command."""
    settings = project.settings
    commands = [settings.all_steps[name] for name in settings.test_steps]
    likely = [
        path
        for path in project.files
        if ("est" in path or "spec" in path) and not any(step.covers(path) for step in commands)
    ]
    for name, toolchain in TOOLCHAINS.items():
        folders = {each.folder for each in modules if each.toolchain == name}
        if "." in folders or name not in (settings.toolchains or TOOLCHAINS):
            continue
        tests = [path for path in likely if re.search(toolchain.test_files, path)]
        tests = [path for path in tests if folders.isdisjoint(ancestors(path))]
        if tests := [path for path in tests if _declares_tests(project, name, path)]:
            fix = f"add a {toolchain.manifests[0]} above them, or `exclude` them under [verify]"
            yield _unclaimed(f"these tests are in no module: {some_of(tests)}", tests[0], fix)
    yield from _in_other_languages(project, modules, likely)


def left_out_modules(
    project: Project, modules: Sequence[Module], results: Results
) -> Iterator[Finding]:
    """Of the modules that the test command stands in for, those with no test in its report."""
    step = project.settings.test
    covered = [each for each in modules if step.covers(each.folder)]
    tests = {module.label: _tests_of(module) for module in covered}
    with_tests = [module for module in covered if tests[module.label]]
    # A command that runs in the only module with tests can be about no other.
    if len(with_tests) == 1 and is_inside(normpath(step.folder), with_tests[0].folder):
        return
    reported = " ".join(["", *re.findall(r"\w+", " ".join(results.cases)), ""])
    own_steps = [step for step in project.settings.steps.values() if step.junit]
    for module in with_tests:
        names = (" ".join(re.findall(r"\w+", name)) for name in tests[module.label])
        is_reported = any(f" {name} " in reported for name in names if name)
        if not is_reported and module.folder not in (normpath(each.folder) for each in own_steps):
            message = f"the test command's report has no test of the module `{module.label}`"
            fix = (
                "set `folder` under [verify.test] to what the command covers, so that the other "
                "modules run their own tests; or `exclude` this one under [verify]"
            )
            yield _unclaimed(message, None, fix)


def checks_not_run(project: Project, modules: Sequence[Module]) -> Iterator[Finding]:
    commands = " ".join(step.command_line for step in project.settings.all_steps.values())
    for module in modules:
        for tool, command in TOOLCHAINS[module.toolchain](module).other_checks().items():
            if tool not in commands:
                message = f"{tool} is configured for the module `{module.label}`, but was not run"
                fix = f"to run it, {_step_config(tool, command, module.folder)}"
                yield Finding("check-not-run", "note", message, fix=fix)


def _in_other_languages(
    project: Project, modules: Sequence[Module], likely: list[str]
) -> Iterator[Finding]:
    built = [each.folder for each in modules if each.toolchain == "cmake"]
    for manifest, pattern, command, junit in _OTHER_LANGUAGES:
        tests = [path for path in likely if re.search(pattern, path)]
        tests = [p for p in tests if not (p.endswith(TOOLCHAINS["cmake"].suffixes) and built)]
        names = project.files if tests else ()
        folders = {dirname(path) or "." for path in names if re.fullmatch(manifest, basename(path))}
        if tests := [path for path in tests if not folders.isdisjoint(ancestors(path))]:
            folder = [each for each in ancestors(tests[0]) if each in folders][-1]
            config = _step_config(splitext(tests[0])[1][1:], command, folder)
            fix = f'{config}, junit = "{junit}"; or `exclude` them under [verify]'
            yield _unclaimed(f"no built-in runner runs {some_of(tests)}", tests[0], fix)
            likely = [*{*likely} - {*tests}]


def _declares_tests(project: Project, toolchain: str, path: str) -> bool:
    return bool(TOOLCHAINS[toolchain].titles_in(read_if_there(project.config.root / path)))


def _tests_of(module: Module) -> list[str]:
    """The titles of a module's tests, and their files' names. A report has one or the other."""
    toolchain, names = TOOLCHAINS[module.toolchain], []
    for name in module.files:
        is_likely = "test" in name or "spec" in name or re.fullmatch(toolchain.mixed_files, name)
        if is_likely and name.endswith(toolchain.suffixes):
            titles = toolchain.titles_in(read_if_there(module.path / name))
            names += (
                [*titles, basename(name)] if titles or re.search(toolchain.test_files, name) else []
            )
    return names


def _step_config(name: str, command: str, folder: str) -> str:
    place = "" if folder == "." else f', folder = "{folder}"'
    return f'add [verify.steps.{name}] with command = "{command}"{place}'


def _unclaimed(message: str, path: str | None, fix: str) -> Finding:
    return Finding("unclaimed-tests", "unmeasured", message, path, fix=fix)
