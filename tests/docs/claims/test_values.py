import os

import pytest

from tests.support.project import is_running

PYTHON = """
    import dataclasses, datetime, enum, os, pathlib
    from os import environ

    TIMEOUT, RATIO, LIMIT, MODE, DEBUG, NOTHING, ONE = 30, 0.5, 10_000, "fast", False, None, 1
    WAIT_MS, WAIT_MIN, BYTES_PER_SECOND = 500, 5, 1000
    maxBytes, ttlHours, sizeMiB = 10 * 2**20, 48, 1024
    EXPIRY = datetime.timedelta(minutes=90)
    FOLDER = pathlib.PurePosixPath("/var/lib/app")
    HOSTS, FORMATS, POOL = ["a", "b, c"], {"json", "xml"}, {"size": 5, "names": ["x"]}
    API_KEY, REGION = "hunter2-key", os.environ.get("APP_REGION")
    WORKERS = os.environ.get("APP_WORKERS", "4")
    SINCE, TITLE = datetime.date(2030, 1, 2), "My app."
    CEILING, GROUPS, EMPTY, UNSET = float("inf"), [[1, 2], [3]], [], {}
    __version__ = "1.10"

    class Level(enum.Enum):
        LOW, HIGH = "low", "high"

    LEVEL = Level.LOW

    @dataclasses.dataclass
    class Settings:
        port: int = 8080

    def connect(retries=3):
        pathlib.Path("called").touch()
"""
MODEL = """
    from pydantic import BaseModel, Field

    class Options(BaseModel):
        port: int = Field(80, alias="PORT")
"""
GO = """
    package config

    type Level int

    const (
        Low Level = iota + 1 // the first
        Middle
        High
    )
    const Size, Mode = 4 << 10, 0644
    const Wait = (2*Middle + 26) * time.Second
    const Name = "a\\t" + `b`
    const Half, Floor = 1 / 2.0, -7 / 2
    const Pause time.Duration = 5e8

    var (
        Codes   = map[string]int{"a": f(), "b": 2}
        Default = &Options{Port: int32(80), Tags: []string{"x", "y"}, Verbose: !true}
        Started = time.Now()
    )
    const Loop = Loop + 1
"""
# A reference, then a true and a false way to write its value.
DEFAULTS = [
    ("app.config:TIMEOUT", "`30`", "`300`"),
    ("app.config:TIMEOUT", "**30** seconds", "30.5 seconds"),
    ("app.config:TIMEOUT", "`30s`.", "`-30`"),
    ("app.config:TIMEOUT", "was `10`, is now `30`", "was `30`, is now `10`"),
    ("app.config:TIMEOUT", "<code>30</code>", "`30` and then some words and more"),
    ("app/config.py:TIMEOUT", "| `timeout` | 30 |", "| 30 | unlimited |"),
    ("app.config:TIMEOUT", "0.5 minutes", "`30` became `none`"),
    ("app.config:WORKERS", "`4` workers", "`40` workers"),
    ("app.config:TIMEOUT", "30 " + "_" * 100, "_" * 100 + "!"),
    ("app.config:EXPIRY", "5400", "9" * 400),
    ("app.models:Options.port", "80", "81"),
    ("app.config:TIMEOUT", "`30 MB`", "`3,0`"),
    ("app.config:DEBUG", "for 1 user, off", "for 1 user, on"),
    ("app.config:SINCE", "2030-01-02", "2030-02-01"),
    ("app.config:TITLE", '"My app."', '"My app"'),
    ("app.config:RATIO", "0.50", "5"),
    ("app.config:LIMIT", "10,000", "1k"),
    ("app.config:LIMIT", "10k", "10 million"),
    ("app.config:LIMIT", "ten thousand", "10,000 thousand"),
    ("app.config:LIMIT", "10 seconds", "10 minutes"),
    ("app.config:RATIO", "50%", "5%"),
    ("app.config:TIMEOUT", "30", "30 million"),
    ("app.config:WAIT_MS", "500 ms", "500 seconds"),
    ("app.config:WAIT_MS", "0.5s", "`500` seconds"),
    ("app.config:WAIT_MS", "`500`", "`0.5`"),
    ("app.config:maxBytes", "10 MB", "10485760 GB"),
    ("app.config:maxBytes", "`10MiB`", "10 KiB"),
    ("app.config:ttlHours", "2 days", "48 seconds"),
    ("app.config:sizeMiB", "1 GiB", "1024 GiB"),
    ("app.config:BYTES_PER_SECOND", "1 KB", "1000 KB"),
    ("app.config:WAIT_MIN", "5 seconds", "6 seconds"),
    ("app.config:ONE", "`1`", "`true`"),
    ("app.config:MODE", '`"fast"`', "`Fast`"),
    ("app.config:MODE", "is _fast_", "`fast` or slow"),
    ("app.config:DEBUG", "`false`", "`0`"),
    ("app.config:MODE", "one is fast", "2 is slow"),
    ("app.config:HOSTS.0", "a", "b"),
    ("app.config:DEBUG", "off", "`True`"),
    ("app.config:NOTHING", "`None`", "`false`"),
    ("app.config:EXPIRY", "`1h30m`", "`90s`"),
    ("app.config:EXPIRY", "90 minutes", "90"),
    ("app.config:FOLDER", "`/var/lib/app`", "`/var/lib`"),
    ("app.config:HOSTS", '`["a", "b, c"]`', '`["b, c", "a"]`'),
    ("app.config:HOSTS", "`a, 'b, c'`", "`a`"),
    ("app.config:FORMATS", "`xml, json`", "`xml`"),
    ("app.config:POOL", '`{"size": 5, "names": ["x"]}`', '`{"size": 5}`'),
    ("app.config:POOL", "`{size: 5, names: [x]}`", "`{size: 5, names: [y]}`"),
    ("app.config:POOL", "`{size: 5, names: [x],}`", "`{size: 5,, names: [x]}`"),
    ("app.config:UNSET", "`{}`", "`5`"),
    ("app.config:EMPTY", "`[]`", "`[a]`"),
    ("app.config:GROUPS", "`[[1, 2], [3]]`", "`[[1, 2], [4]]`"),
    ("app.config:NOTHING", "`null`", '`"None"`'),
    ("app.config:CEILING", "`inf`", "`0`"),
    ("app.config:MODE", "**is fast** .", "**is slow** ."),
    ("app.config:connect.retries", "three more tries", "two more tries"),
    ("app.config:POOL.size", "5", "6"),
    ("app.config:LEVEL", "`low`", "`high`"),
    ("app.config:Settings.port", "8080", "80"),
    ("app.config:connect.retries", "three", "two"),
    ("app.config:__version__", "1.10", "1.1"),
    ("config.go:High", "3", "2"),
    ("config.go:Size", "4096", "40"),
    ("config.go:Mode", "`0644`", "`644`"),
    ("config.go:Wait", "`30s`", "`30m`"),
    ("config.go:Pause", "500ms", "5s"),
    ("config.go:Name", "`a\tb`", "`ab`"),
    ("config.go:Half", "0.5", "0"),
    ("config.go:Floor", "-3", "-4"),
    ("config.go:Default.Port", "80", "81"),
    ("config.go:Default.Tags", "`x, y`", "`x`"),
    ("config.go:Default.Verbose", "`false`", "`true`"),
    ("settings.toml:server.port", "80", "81"),
    ('settings.toml:server."a.b"', "`true`", "`false`"),
    ("settings.json:items[1].name", "`b`", "`a`"),
    ("settings.yaml:country", "`no`", "`false`"),
]
COUNTS = [
    ("app.config:HOSTS", "2", "3"),
    ("app.config:Level", "all 2 log levels", "all 12 log levels"),
    ("config.go:Codes", "Two", "One"),
    ("settings.json:items", "`2`", "`1`"),
    ("glob:plugins/*.py", "2", "3"),
    ("glob:plugins/**/*.py", "3", "2"),
    ("glob:plugins/*", "3", "4"),
    ("glob:plugins/*/", "1", "3"),
    ("glob:plugins/**", "3", "4"),
]


@pytest.fixture(autouse=True)
def _sources(project):
    project.write("src/app/config.py", PYTHON)
    project.write("src/app/models.py", MODEL)
    project.write("config.go", GO)
    project.write("settings.toml", '[server]\nport = 80\n"a.b" = true\n')
    project.write("settings.json", '{"items": [{"name": "a"}, {"name": "b"}]}')
    project.write("settings.yaml", "country: no\n")
    for name in ("a.py", "b.py", "more/c.py"):
        project.write(f"plugins/{name}", "")


def cite(project, options, written="`30`"):
    project.write("a.md", f"{written} <!-- doccheck {options} -->\n")


@pytest.mark.parametrize(("kind", "cases"), [("default", DEFAULTS), ("count", COUNTS)])
def test_a_value_holds_until_it_is_made_false(project, check, kind, cases):
    def page(column):
        claims = (f"{case[column]} <!-- doccheck {kind}={case[0]} -->\n\n" for case in cases)
        project.write("a.md", "".join(claims))
        return check()

    true, false = page(1), page(2)
    assert (true.findings, true.held, true.counts[f"{kind}s"]) == ([], len(cases), len(cases))
    lines = range(1, 2 * len(cases), 2)
    assert false.problems == [("fail", f"{kind}-mismatch", line) for line in lines]
    assert false.held == 0


def test_a_mismatch_gives_both_values(project, check):
    cite(project, "default=app.config:TIMEOUT", "`60`")
    assert check().findings[0].message == "claimed 60, observed 30 in app.config:TIMEOUT"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("a.md", "| a |\n|---|\n| `%s` <!--DocCheck  default = app.config:TIMEOUT--> |\n"),
        ("a.md", "Wait\r\n`%s`\r\n<!-- doccheck default='app.config:TIMEOUT' -->\r\n"),
        ("a.md", "!!! note\n\n    %s <!-- doccheck default=app.config:TIMEOUT -->\n"),
        ("a.mdx", "<Note>\n  Wait\n  `%s` {/* doccheck default=app.config:TIMEOUT */}\n</Note>\n"),
        ("a.rst", "Wait ``%s`` seconds.\n\n.. doccheck default=app.config:TIMEOUT\n"),
    ],
)
def test_each_format_can_make_a_claim(project, check, page, text):
    project.write(page, (text % 30).encode())
    assert check().held == 1
    project.write(page, (text % 31).encode())
    assert check().problems == [("fail", "default-mismatch", 3)]


def test_what_is_missing_is_not_taken_for_none(project, check):
    cite(project, "default=app.config:GONE", "`None`")
    assert check().problems == [("fail", "default-mismatch", 1)]


def test_a_count_is_checked_in_a_run_of_counts_alone(project, check):
    cite(project, "count=app.config:HOSTS", "3")
    assert check(kinds=["counts"]).problems == [("fail", "count-mismatch", 1)]


def test_a_claim_in_code_is_only_text(project, check):
    comment = "<!-- doccheck default=a:B -->"
    project.write("a.md", f"``1 {comment}``\n\n```\n1 {comment}\n```\n")
    assert (check().problems, check().counts["defaults"]) == ([], 0)


def test_a_claim_cannot_borrow_the_value_of_the_one_before(project, check):
    comment = "<!-- doccheck default=app.config:TIMEOUT -->"
    project.write("a.md", f"30 {comment} {comment}\n")
    assert check().problems == [("fail", "bad-marker", 1)]


@pytest.mark.parametrize(
    ("options", "outcome", "code"),
    [
        ("default=app.config:GONE", "fail", "default-mismatch"),
        ("default=app.gone:TIMEOUT", "fail", "default-mismatch"),
        ("default=app.config.deeper:TIMEOUT", "fail", "default-mismatch"),
        ("default=app.config:connect", "fail", "default-mismatch"),
        ("default=config.go:Gone", "fail", "default-mismatch"),
        ("default=gone.toml:a", "fail", "default-mismatch"),
        ("default=settings.json:items.2", "fail", "default-mismatch"),
        ("default=settings.json:items.gone", "fail", "default-mismatch"),
        ("default=settings.toml:server.gone", "fail", "default-mismatch"),
        ("default=settings.toml:server.port.0", "fail", "default-mismatch"),
        ("default=settings.yaml:country.n", "fail", "default-mismatch"),
        ("count=app.config:TIMEOUT", "fail", "count-mismatch"),
        ("count=settings.toml:server.port", "fail", "count-mismatch"),
        ("default=glob:plugins/*", "fail", "default-mismatch"),
        ("count=glob:", "fail", "bad-marker"),
        ("default=broken.go:A", "unmeasured", "value-unknown"),
        ("default=app config:TIMEOUT", "fail", "bad-marker"),
        ("default=../app:TIMEOUT", "fail", "bad-marker"),
        ("default=app.config:HOSTS.first", "fail", "default-mismatch"),
        ("count=routes", "unmeasured", "value-unknown"),
        ("default=", "fail", "bad-marker"),
        ("default=routes", "fail", "bad-marker"),
        ("default=app.config:TIMEOUT skip=yes", "fail", "bad-marker"),
        ("default=app.config:connect()", "fail", "bad-marker"),
        ("default=config.go:Started", "unmeasured", "value-unknown"),
        ("default=config.go:Loop", "unmeasured", "value-unknown"),
        ("count=config.go:Size", "unmeasured", "value-unknown"),
        ("default=broken.toml:a", "unmeasured", "value-unknown"),
    ],
)
def test_a_reference_that_gives_no_value_is_never_green(project, check, options, outcome, code):
    project.write("broken.toml", "a = \n")
    project.write("broken.go", "package a\nconst A = 30\nfunc {\n")
    cite(project, options)
    assert check().problems == [(outcome, code, 1)]
    assert not (project.root / "called").exists()


@pytest.mark.parametrize(
    "code", ["import not_installed", "import os; os._exit(0)", "import time; time.sleep(60)"]
)
def test_a_module_that_does_not_import_is_unmeasured_and_hides_no_other(project, check, code):
    project.write("bad.py", code)
    project.write("b.md", "31 <!-- doccheck default=app.config:TIMEOUT -->\n")
    cite(project, "default=bad:X")
    result = check(timeout="3s" if "sleep" in code else "60s")
    assert result.problems == [("unmeasured", "value-unknown", 1), ("fail", "default-mismatch", 1)]


def test_a_module_that_needs_the_app_is_read_in_the_apps_process(project, check):
    project.write("service.py", "def app(environ, start_response): ...\n")
    project.write("models.py", "import sys\nsys.modules['service']\nSIZE = 30\n")
    cite(project, "default=models:SIZE")
    assert check(app="service:app", kinds=["defaults"]).held == 1


@pytest.mark.parametrize(
    "reference",
    [
        "os:sep",
        "app.config:os.sep",
        "app.config:environ.APP_REGION",
        "app.config:connect.__globals__.MODE",
        "app.config:__dict__.MODE",
        "app.config:Settings.__init__.__globals__.MODE",
        "app.config:API_KEY",
        "app.config:REGION",
        "../outside.json:a",
        "linked.json:a",
        "ignored.json:a",
    ],
)
def test_a_page_cannot_bring_out_what_is_private(project, check, monkeypatch, reference):
    monkeypatch.setenv("APP_REGION", "hunter2-region")
    os.symlink(project.write("../outside.json", '{"a": "hunter2"}'), project.root / "linked.json")
    project.write("ignored.json", '{"a": "hunter2"}')
    project.write(".gitignore", "ignored.json\n")
    project.git("init", "-q")
    cite(project, f"default={reference}", "`/`" if "sep" in reference else "`fast`")
    result = check()
    assert result.problems == [("fail", "default-mismatch", 1)]
    assert "hunter2" not in repr(result.findings)
    assert ("observed" in result.findings[0].message) == reference.endswith(("KEY", ":REGION"))


@pytest.mark.parametrize("folder", ["../elsewhere", "env/site-packages"])
def test_a_module_that_is_not_the_projects_is_not_imported(project, check, monkeypatch, folder):
    module = project.write(f"{folder}/library.py", "SIZE = 30\nopen('imported', 'w')\n")
    monkeypatch.setenv("PYTHONPATH", str(module.parent.resolve()))
    cite(project, "default=library:SIZE")
    assert check().problems == [("fail", "default-mismatch", 1)]
    assert not (project.root / "imported").exists()


def test_a_package_may_lead_to_its_own_modules(project, check):
    project.write("src/app/__init__.py", "from . import config\n")
    cite(project, "default=app:config.TIMEOUT")
    assert check().held == 1


def test_a_misspelt_claim_is_red_in_a_run_without_recipes(project, check):
    cite(project, "defualt=app.config:TIMEOUT")
    assert check(kinds=["defaults"]).problems == [("fail", "bad-marker", 1)]


def test_a_kind_that_was_left_out_is_not_checked(project, check):
    cite(project, "default=app.config:GONE")
    assert check(kinds=["counts"]).problems == []


@pytest.mark.parametrize("kinds", [["anchors"], ["recipes", "defaults"]])
def test_a_misspelt_claim_is_left_to_the_replay_or_to_a_run_of_its_kind(project, check, kinds):
    cite(project, "defualt=settings.toml:server.port")
    project.write("b.md", "80 <!-- doccheck default=settings.toml:server.port -->\n")
    assert check(kinds=kinds).problems == []


@pytest.mark.parametrize("kinds", [["defaults"], ["counts"], ["recipes", "anchors", "counts"]])
def test_a_claim_is_found_among_pages_that_have_none(project, check, kinds):
    option = kinds[-1].removesuffix("s")
    cite(project, f"{option}=settings.json:items")
    project.write("b.md", "[x](a.md)\n")
    assert check(kinds=kinds).problems == [("fail", f"{option}-mismatch", 1)]


def test_files_can_be_counted_but_are_no_default(project, check):
    cite(project, "default=glob:plugins/*", "3")
    assert check().problems == [("fail", "default-mismatch", 1)]


def test_a_module_may_be_named_by_its_file(project, check):
    cite(project, "default=src/app/config.py:TIMEOUT")
    assert check().held == 1


def test_an_empty_cell_claims_no_value(project, check):
    cite(project, "default=settings.toml:server.port", "| 80 | |")
    assert check().problems == [("fail", "bad-marker", 1)]


@pytest.mark.parametrize(
    ("options", "value", "observed"),
    [
        ("default=m:WAIT", "timedelta(minutes=2)", "120s"),
        ("default=m:FORMATS", "{'xml', 'csv'}", '["csv", "xml"]'),
        ("default=m:MODE", "'fast'", '"fast"'),
        ("default=m:MAX_TOKENS", "4096", "4096"),
        ("default=m:USE_TOKEN", "True", "true"),
        ("default=m:API_KEY", "None", "null"),
        ("count=m:CREDENTIALS", "('me', 'hunter2')", "2"),
        ("default=m:CREDENTIALS", "('me', 'hunter2')", "***"),
        ("default=m:CREDENTIALS[1]", "('me', 'hunter2')", "***"),
        ("default=m:API_KEYS", "{'me': 'hunter2'}", "***"),
        ("default=m:PASSWORD", "20302030", "***"),
    ],
)
def test_a_mismatch_shows_the_real_value_unless_it_is_named_like_a_secret(
    project, check, monkeypatch, options, value, observed
):
    monkeypatch.setenv("SPEED", "fast")
    name = options.partition(":")[2].partition("[")[0]
    project.write("m.py", f"from datetime import timedelta\n{name} = {value}\n")
    cite(project, options)
    (finding,) = check().findings
    assert (f" observed {observed} in " in finding.message, finding.details) == (True, ())


def test_a_module_that_fails_is_imported_once_and_shows_its_traceback(project, check, api):
    project.write("bad.py", "print('x', file=open('imports', 'a'), flush=True)\n1 / 0\n")
    project.write("a.md", "1 <!-- doccheck default=bad:A -->\n2 <!-- doccheck default=bad:B -->\n")
    result = check(url=api.url)
    assert result.problems == [("unmeasured", "value-unknown", line) for line in (1, 2)]
    assert "ZeroDivisionError" in result.findings[0].details[0].text
    assert project.read("imports") == "x\n"


def test_a_module_that_ends_its_process_is_not_tried_in_the_apps(project, check):
    project.write("service.py", "def app(environ, start_response): ...\n")
    project.write(
        "bad.py", "import os, sys\nSIZE = 30 if 'service' in sys.modules else os._exit(0)"
    )
    cite(project, "default=bad:SIZE")
    assert check(app="service:app").problems == [("unmeasured", "value-unknown", 1)]


def test_an_import_has_as_long_as_a_start(project, check):
    project.write("slow.py", "import time\ntime.sleep(0.05)\nSIZE = 30\n")
    cite(project, "default=slow:SIZE")
    assert check(timeout="10ms", start_timeout="60s").held == 1


def test_the_process_that_imports_ends_with_the_check(project, check):
    code = """
        import os, threading, time
        threading.Thread(target=time.sleep, args=[30]).start()
        print(os.getpid(), file=open("pid", "w"), flush=True)
        SIZE = 30
    """
    project.write("busy.py", code)
    cite(project, "default=busy:SIZE")
    assert check().held == 1
    assert not is_running(int(project.read("pid")))


@pytest.mark.parametrize(("unit", "held"), [("milliseconds", 1), ("seconds", 0), ("at most", 1)])
def test_a_unit_after_the_comment_belongs_to_the_value(project, check, unit, held):
    project.write(
        "README.md", f"It waits `500` <!-- doccheck default=app.config:WAIT_MS --> {unit}."
    )
    result = check()
    assert (result.held, len(result.findings)) == (held, 1 - held)


@pytest.mark.parametrize(
    ("text", "claimed"), [("7 GB", "7"), ("7 minutes", "7 minutes"), ("10485760 GB", "10485760 GB")]
)
def test_a_mismatch_is_worded_as_existing_ledger_rows_expect(project, check, text, claimed):
    project.write("README.md", f"{text} <!-- doccheck default=app.config:maxBytes -->")
    assert check().findings[0].message.startswith(f"claimed {claimed}, observed")
