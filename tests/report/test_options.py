import pytest

from truegreen.report import FORMATS


@pytest.fixture
def unparsable(project):
    """A project in a folder of its repository, on which a scan is unmeasured."""
    project.write("service/truegreen.toml", "")
    project.write("service/broken é.py", "def (")
    project.commit()
    return project


def scan(project, *options, **more):
    return project.run("rejections", "scan", *options, cwd="service", **more)


@pytest.mark.parametrize("form", FORMATS)
def test_a_file_gets_what_stdout_would_and_the_exit_code_is_the_same(unparsable, form):
    shown = scan(unparsable, "--format", form)
    saved = scan(unparsable, "--format", form, "--output", "out/report")
    assert (shown.exit_code, saved.exit_code, saved.stdout) == (3, 3, "")
    assert unparsable.read("service/out/report") == shown.stdout
    assert "rejections: unmeasured" in saved.stderr


def test_github_names_files_from_the_top_and_appends_its_summary(unparsable):
    summary = unparsable.write("summary.md", "Before.\n")
    result = scan(unparsable, "--format", "github", env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert result.stdout.startswith("::warning file=service/broken é.py,line=1,")
    assert summary.read_text("utf-8").startswith("Before.\n\n### truegreen rejections: unmeasured")


def test_a_summary_that_cannot_be_written_changes_no_verdict(unparsable):
    result = scan(unparsable, "--format=github", env={"GITHUB_STEP_SUMMARY": str(unparsable.root)})
    assert result.exit_code == 3
    assert "the job summary was not written" in result.stderr


def test_bad_usage_replaces_an_earlier_report(project):
    project.write("report.xml", "<testsuites/>")
    result = project.run("rejections", "chekc", "--format", "junit", "--output", "report.xml")
    assert result.exit_code == 2
    assert '<error type="bad-usage"' in project.read("report.xml")


def test_bad_usage_of_a_command_without_reports_writes_no_file(project):
    result = project.run("extract", "--output", "plan.json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert not (project.root / "plan.json").exists()


@pytest.mark.parametrize("options", [["--format", "pdf"], ["--format"], ["--output"]])
def test_a_bad_report_option_is_refused_as_text(project, options):
    result = project.run("rejections", "scan", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "fail[bad-usage]" in result.stderr


def test_a_refusal_is_json_when_that_was_asked_for(project):
    assert project.json("rejections", "scan", "--nonsense").report["verdict"] == "refused"
    assert project.json("rejections", "scan", "--output", "/dev/null/x").exit_code == 2


@pytest.mark.parametrize("form", FORMATS)
def test_a_report_replaces_an_earlier_one_of_any_format(unparsable, form):
    unparsable.write("service/report", "")
    assert scan(unparsable, "--format", form, "--output", "report").exit_code == 3
    assert scan(unparsable, "--json", "--output", "report").exit_code == 3
    assert unparsable.read("service/report").startswith('{"gate"')


@pytest.mark.parametrize(
    ("name", "content", "more"),
    [
        ("guide.md", "# Guide\n", []),
        ("guide.md", "# Guide\n", ["missing.md"]),
        ("guide.md", "# Guide\n", ["--nonsense"]),
        ("package.json", '{"name": "a"}', ["--json"]),
        ("index.html", "<!doctype html><title>Home</title>", ["--format", "html"]),
        ("truegreen.toml", "", []),
    ],
)
def test_it_replaces_no_other_file_and_runs_nothing(project, name, content, more):
    project.write("README.md", "<!-- doccheck -->\n```sh\ncurl $BASE/a # -> 200\n```\n")
    project.write(name, content)
    result = project.run("docs", "--serve", "touch started", "--output", name, *more)
    assert (result.exit_code, project.read(name)) == (2, content)
    assert "--output replaces only" in result.stdout + result.stderr
    assert not (project.root / "started").exists()
