"""The benchmarks' pages are checked in full, so that their figures are of real work."""

import pytest

from benchmarks.notes_api import write_project
from benchmarks.pages import replay


@pytest.mark.parametrize(("form", "app"), [("curl", "fast"), ("httpie", "bare"), ("http", "bare")])
def test_every_step_is_compared_and_a_stale_page_is_red(tmp_path, form, app):
    replay(write_project(tmp_path / "right", 1, form), "--app", f"{app}:app")
    with pytest.raises(RuntimeError, match="exited with 1"):
        replay(write_project(tmp_path / "stale", 1, form, is_stale=True), "--app", f"{app}:app")
