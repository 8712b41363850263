"""Programs that tests need."""

import os
import shutil

import pytest


def missing(what):
    """A laptop may lack a toolchain. In CI that would be a test that never ran."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing; .ci/run has to install it")
    pytest.skip(f"{what} is missing")


def require(program):
    return shutil.which(program) or missing(program)
