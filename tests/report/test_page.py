"""The HTML report, in a real browser."""

import pytest
from playwright.sync_api import sync_playwright

from tests.support.reports import everything, hostile
from tests.support.tools import require
from truegreen.core.findings import Finding, Report
from truegreen.report import render

# The lowest WCAG contrast of any text, against the backgrounds that lie under it.
WORST_CONTRAST = """() => {
  const canvas = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const luminance = colours => {
    for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => v / 255)
      .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const under = node =>
    node ? [...under(node.parentElement), getComputedStyle(node).backgroundColor] : [];
  const texts = [...document.querySelectorAll("body *")].filter(node => node.textContent);
  return Math.min(...texts.map(node => {
    const ratio = luminance([getComputedStyle(node).color]) / luminance(under(node));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = require("chromium")
    with sync_playwright() as playwright:
        # The browser has no business on the network.
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium, args=offline)


@pytest.fixture
def show(browser, tmp_path):
    page = browser.new_page()

    def opened(report):
        (tmp_path / "report.html").write_text(render(report, "html"))
        page.goto((tmp_path / "report.html").as_uri())
        return page

    opened.page = page
    yield opened
    page.close()


def rows(page, section):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"#{section} tbody tr").evaluate_all(cells)


def test_the_page_draws_every_section(show):
    page = show(everything())
    assert page.title() == "red: truegreen verify"
    assert "1,200" in page.inner_text("header")
    outcomes = page.locator("#findings .label").all_inner_texts()
    assert outcomes == ["fail", "unmeasured", "xfail", "note"]
    assert rows(page, "routes") == [
        ["not exercised", "DELETE", "/notes/{id}"],
        ["exercised", "GET", "/notes"],
    ]
    assert [row[:2] for row in rows(page, "steps")][2] == ["timeout", "test"]
    assert [row[0] for row in rows(page, "parity")] == ["wrong_rejection", "parity"]
    assert [row[0] for row in rows(page, "debts")] == ["expired", "expired", "0 days", "80 days"]
    groups = page.locator("#catalogue summary").all_text_contents()
    assert groups == ["rejection 1 site", "internal 1 site", "unclassified 1 site"]
    assert "cannot be understood" in page.inner_text("#codes")
    for link in page.locator("a").evaluate_all("links => links.map(a => a.getAttribute('href'))"):
        assert page.locator(link).count() == 1


def test_a_failing_recipe_is_open_and_a_passing_one_opens_on_a_click(show):
    recipes = show(everything()).locator("#recipes details")
    passing, failing = recipes.nth(0), recipes.nth(1)
    assert failing.locator("del").inner_text() == '-   "id": 1'
    assert failing.locator("ins").is_visible()
    assert not passing.get_by_text("200 OK").is_visible()
    passing.locator("summary").click()
    assert passing.get_by_text("200 OK").is_visible()
    assert passing.get_by_text("GET /notes").is_visible()


def test_other_peoples_text_runs_nothing_and_loads_nothing(show):
    requests, complaints = [], []
    show.page.on("request", lambda request: requests.append(request.url))
    show.page.on("console", lambda message: complaints.append(message.text))
    page = show(hostile())
    assert (requests, complaints) == ([page.url], [])
    assert page.title() == "red: truegreen verify"
    assert page.locator("script, img").count() == 0
    for section in ("findings", "recipes", "routes", "steps", "parity", "catalogue", "debts"):
        text = page.text_content(f"#{section}")
        assert "<script>document.title='ran'</script><img src=x>\"'&amp;" in text
        assert "\\udcff\\uffff é" in text


def test_light_and_dark_differ_and_both_can_be_read(show):
    page = show(everything())
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate(WORST_CONTRAST) >= 4.5
    assert len(backgrounds) == 2


def test_the_page_fits_a_phone(show):
    show.page.set_viewport_size({"width": 360, "height": 700})
    assert show(hostile()).evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize(
    ("report", "is_green"),
    [
        (Report("verify", "green"), True),
        (Report("verify", "green", extra={"stale": True, "head": "0a1b"}, exit_override=3), False),
        *(
            (Report("verify", verdict), False)
            for verdict in ("green-dirty", "unmeasured", "red", "refused", "done")
        ),
    ],
)
def test_only_green_is_drawn_green(show, report, is_green):
    assert show(report).locator(".good").count() == is_green


def test_a_listing_is_shown_where_there_is_nothing_better(show):
    assert "a.md:3" in show(Report("docs", "done", listing=["a.md:3"])).inner_text("#listing")


def test_a_docs_page_opens_with_its_causes_and_links_each_to_its_findings(show):
    findings = [
        Finding("needs-data", "unmeasured", f"no {n}", "a.md", n, "seed it", cause="movies")
        for n in (1, 2, 3)
    ]
    findings.append(Finding("broken-command", "fail", "an open quote", "b.md", 9))
    page = show(Report("docs", "red", findings))
    assert page.locator("section").first.get_attribute("id") == "summary"
    assert rows(page, "summary") == [
        ["fail", "1 broken-command", "an open quoteb.md:9", ""],
        ["unmeasured", "3 needs-data", "no 1a.md:1, a.md:2 and 1 more", "seed it"],
    ]
    group = page.locator(page.locator("#summary a").last.get_attribute("href"))
    assert (group.locator("details").count(), group.locator("details[open]").count()) == (3, 1)
