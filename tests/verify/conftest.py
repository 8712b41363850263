import pytest


@pytest.fixture(autouse=True)
def _quick_pytest(monkeypatch):
    """Our own environment's plugins take longer to load than the projects' tests take to run."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
