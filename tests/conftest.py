import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Keep the developer's git config, cache and environment out of the tests, and the reverse."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHUB_", "UV_PROJECT", "VIRTUAL_ENV", "CONDA_PREFIX")):
                patch.delenv(name)
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        # A background job starts with Ctrl-C ignored, which the tests' children would inherit.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # Build caches are safe to share, and slow to fill.
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        patch.setenv("GOCACHE", os.environ.get("GOCACHE", f"{home}/go-build"))
        patch.setenv("UV_CACHE_DIR", os.environ.get("UV_CACHE_DIR", f"{home}/uv"))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        yield


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return Project((tmp_path / "project").resolve())
