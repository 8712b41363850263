import os
import shutil
import subprocess
from pathlib import Path

import django

import truegreen
from tests.support.tools import missing, require

SCAN = """
import pathlib, msgspec
from truegreen.rejections.sites import ScanSettings, scan
found = scan(pathlib.Path.cwd(), ScanSettings((".",)))
assert len(found.sites) > 100 and not found.findings
for site in found.sites:
    print(ascii(msgspec.to_builtins((site.key, site.message, site.fragments, site.evidence))))
"""
# What the parser, or `ast.unparse`, gives differently from one version to the next.
AWKWARD = r"""
def f(x, w):
    if f"{x['a']!r:>{w}}{x:{w}}{x:}" == f'{x}"' 'b' f"{x=}" "":
        raise ValueError(f"{x['k']:{w}} " "" f"{x!s}{{}}" f"{x = }")
    if x == "\U0001fae8\U0002ebf0" or (lambda: x)() in [y for y, in w] or x[*w]:
        raise PythonFinalizationError(u"a" "\N{EM DASH}" if x else f"")
    match x:
        case {"k": [1, *rest], **others} if f"":
            raise ExceptionGroup("many", [])
"""


def scanned_by(version, root):
    source = str(Path(truegreen.__file__).parent.parent)
    environment = os.environ | {"PYTHONPATH": source}
    asking = [require(f"python{version}"), "-c", "import sys; print(sys.executable)"]
    chosen = os.environ | {"PYENV_VERSION": version}
    python = subprocess.run(asking, env=chosen, capture_output=True, text=True).stdout.strip()
    command = [require("uv"), "run", "--quiet", "--no-project", "--isolated", "--with", "msgspec"]
    command += ["--python", python or missing(f"Python {version}"), "python", "-c", SCAN]
    return subprocess.check_output(command, cwd=root, env=environment).splitlines()


def test_scans_are_the_same_on_every_version_of_python(project):
    shutil.copytree(Path(django.__file__).with_name("template"), project.root / "template")
    project.write("awkward.py", AWKWARD)
    first, *others = (scanned_by(each, project.root) for each in ("3.11", "3.12", "3.13"))
    assert others == [first, first]
