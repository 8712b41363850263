"""Each command of the guide to adopting a site prints what the guide shows."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_guide_takes_its_example_from_red_to_green(project):
    shutil.copytree(ROOT / "examples/library", project.root, dirs_exist_ok=True)
    guide = (ROOT / "docs/guides/large-site.md").read_text()
    exit_codes = []
    for command, shown in re.findall(
        r"(?s)```sh\ntruegreen (.*?)\n```\n\n```text\n(.*?)```", guide
    ):
        result = project.run(*command.split())
        assert [line for line in shown.splitlines() if line not in result.stdout] == []
        exit_codes.append(result.exit_code)
    assert exit_codes == [0, 1, 0, 0, 0]
    assert project.run("docs").exit_code == 0
    project.write("library.py", project.read("library.py").replace('"overdue"', '"late"'))
    assert project.json("docs").codes() == ["body-mismatch"]
