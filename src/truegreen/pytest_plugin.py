"""`pytest --truegreen`: each page of the docs as a test. Without the option it does nothing."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from truegreen.api.page_by_page import PageByPage

APP_FIXTURE = "truegreen_app"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("truegreen").addoption(
        "--truegreen",
        action="store_true",
        help="check the docs with truegreen, a test for each page",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("truegreen"):
        from truegreen.api.page_by_page import PageByPage
        from truegreen.core.config import load_config
        from truegreen.core.findings import Refusal

        config.addinivalue_line("markers", "truegreen: a page of the docs")
        try:
            docs = PageByPage(load_config(config.invocation_params.dir))
        except Refusal as refusal:
            raise pytest.UsageError(f"truegreen: {refusal}") from None
        config.add_cleanup(docs.close)
        config.pluginmanager.register(_Pages(docs), "truegreen-pages")


class PageFile(pytest.File):
    def __init__(self, *, docs: "PageByPage", page: str | None, **options: Any) -> None:
        super().__init__(**options)
        self._docs = docs
        self._page = page

    def collect(self) -> Iterator[pytest.Item]:
        def check(request: pytest.FixtureRequest) -> None:
            _conclude(self._docs, self._page, _app_of(request))

        item = PageItem.from_parent(self, name="truegreen", callobj=check)
        item.add_marker("truegreen")
        yield item


class SilentPage(pytest.File):
    """A page that claims nothing. It is no test, but may be named on the command line."""

    def collect(self) -> list[pytest.Item]:
        return []


class PageItem(pytest.Function):
    """A function, so that fixtures work as they do for any test."""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid


class _Pages:
    def __init__(self, docs: "PageByPage") -> None:
        self._docs = docs
        self._outcomes: set[str] = set()
        self._pages = {docs.root / page: page for page in docs.pages}
        self._silent = {docs.root / page for page in docs.silent_pages}
        self._collectors: dict[Path, pytest.Collector] = {}

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if collector is not collector.session:
            self._collectors.setdefault(collector.path, collector)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        path = file_path.parent.resolve() / file_path.name
        if page := self._pages.get(path):
            return self._file(parent, file_path, page)
        return SilentPage.from_parent(parent, path=file_path) if path in self._silent else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        """The config says which pages there are, and in what order, not `testpaths`."""
        found = {
            each.path.parent.resolve() / each.path.name: each
            for each in items
            if isinstance(each, PageItem)
        }
        items[:] = [item for item in items if not isinstance(item, PageItem)]
        is_whole = not found or not session.config.getoption("file_or_dir")
        for path, page in self._pages.items():
            if path in found:
                items.append(found[path])
            elif is_whole:
                items += self._file(self._folder(session, path.parent), path, page).collect()
        if self._docs.lacks_recipes:
            items += self._file(session, self._docs.root / "docs", None).collect()

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        value = yield
        if request.fixturename == APP_FIXTURE:
            # Added last, so the app's lifespan ends before the fixture is torn down.
            request.addfinalizer(self._docs.close)
        return value

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.nodeid.endswith("::truegreen"):
            self._outcomes.add(report.outcome)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """An xfail allows a green run, but xfails alone do not make one."""
        if self._outcomes == {"skipped"} and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _folder(self, session: pytest.Session, path: Path) -> pytest.Collector:
        """From pytest 8 on, a `conftest.py` applies only below a folder that was collected."""
        if not (hasattr(pytest, "Dir") and path.is_relative_to(session.config.rootpath)):
            return session
        if path not in self._collectors:
            folder = pytest.Dir.from_parent(self._folder(session, path.parent), path=path)
            folder.ihook.pytest_collectstart(collector=folder)
            report = folder.ihook.pytest_make_collect_report(collector=folder)
            folder.ihook.pytest_collectreport(report=report)
        return self._collectors[path]

    def _file(self, parent: pytest.Collector, path: Path, page: str | None) -> PageFile:
        return PageFile.from_parent(parent, path=path, docs=self._docs, page=page)


def _app_of(request: pytest.FixtureRequest) -> object:
    try:
        return request.getfixturevalue(APP_FIXTURE)
    except pytest.FixtureLookupError as error:
        if error.argname != APP_FIXTURE:
            raise
        return None


def _conclude(docs: "PageByPage", page: str | None, app: object) -> None:
    from truegreen.report import Style, render

    report = docs.check(page, app)
    codes = {each.code for each in report.findings if each.blocks_green}
    if codes == {"nothing-checked"} and report.counts.get("xfails"):
        pytest.xfail("all that the page claims is in the ledger")
    if codes == {"nothing-checked"} and page in docs.only_naming_routes:
        pytest.skip("the page only names routes, and those are not known")
    if report.verdict != "green":
        text = render(report, "text", Style(verbosity=-1))
        if "no-target" in codes:
            text += f"Or define the fixture `{APP_FIXTURE}` in a conftest.py at or above the pages."
        pytest.fail(text, pytrace=False)
