import pytest

from truegreen.rejections.sites import ScanSettings, scan


@pytest.fixture
def scanned(project):
    """Write files, or one `m.py`, and scan the project."""

    def write_and_scan(files, sources=(".",), **settings):
        for name, content in (files if isinstance(files, dict) else {"m.py": files}).items():
            project.write(name, content)
        return scan(project.root, ScanSettings(sources, **settings))

    return write_and_scan
