"""Each command of the tutorial, and of the guide to a large site, prints what its page shows."""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def follow(page, example, project):
    """Run the page's commands on a copy of the example. Returns their exit codes."""
    shutil.copytree(ROOT / "examples" / example, project.root, dirs_exist_ok=True)
    shown_commands = r"(?s)```sh\ntruegreen (.*?)\n```\n\n```text\n(.*?)```"
    exit_codes = []
    for command, shown in re.findall(shown_commands, (ROOT / "docs" / page).read_text()):
        result = project.run(*command.split())
        assert [line for line in shown.splitlines() if line not in result.stdout] == []
        exit_codes.append(result.exit_code)
    return exit_codes


def test_the_tutorial_takes_its_example_from_red_to_green(project):
    assert follow("tutorial.md", "plants", project) == [0, 1, 0, 1, 0, 0]


def test_the_guide_takes_its_example_from_red_to_green(project):
    assert follow("guides/large-site.md", "library", project) == [0, 1, 0, 0, 0]
    assert project.run("docs").exit_code == 0
    project.write("library.py", project.read("library.py").replace('"overdue"', '"late"'))
    assert project.json("docs").codes() == ["body-mismatch"]
