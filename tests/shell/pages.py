"""A script as the marked block of a page, run by the docs gate against the recorder."""

from truegreen.api import check_docs
from truegreen.core.config import load_config

# What the gate says of a step that it does not send.
NOT_SENT = (
    "unsupported",
    "broken-command",
    "undefined-variable",
    "blocked",
    "ambiguous-host",
    "foreign-redirect",
)


def run_page(project, recorder, script):
    """The requests that arrived, and the findings about steps that were not sent."""
    project.write("truegreen.toml", b"")
    project.write("page.md", f"<!-- doccheck -->\n~~~~sh\n{script}\n~~~~\n".encode())
    report = check_docs(load_config(project.root), url=recorder.url, only=["recipes"])
    assert report.verdict != "refused", report.findings
    requests = [each for each in recorder.take() if each.target != "/.truegreen-control"]
    return requests, [finding for finding in report.findings if finding.code in NOT_SENT]
