"""Which files are the project's, and which of them can be read."""

import os

import pytest

from truegreen.core.files import read_bytes
from truegreen.core.findings import Refusal
from truegreen.core.git import is_ignored, project_files
from truegreen.core.globs import path_matcher


def code_of(function, *arguments):
    with pytest.raises(Refusal) as caught:
        function(*arguments)
    return caught.value.finding.code


def test_a_device_is_not_read():
    assert code_of(read_bytes, os.devnull, "a.md") == "unreadable-file"


def test_a_file_is_read_up_to_32_mib(project):
    path = project.write("a.md", "")
    os.truncate(path, 32 * 2**20)
    assert len(read_bytes(path, "a.md")) == 32 * 2**20
    os.truncate(path, 32 * 2**20 + 1)
    assert code_of(read_bytes, path, "a.md") == "limit-exceeded"


def test_without_git_hidden_installed_and_linked_folders_are_left_out(project):
    for name in (".env", "docs/a.md", ".venv/a.md", "node_modules/a.md"):
        project.write(name, "")
    (project.root / "link").symlink_to("docs")
    assert project_files(project.root) == [".env", "docs/a.md"]


def test_with_git_ignored_and_deleted_files_are_left_out(project):
    project.write(".gitignore", "built\n")
    deleted = project.write("deleted", "")
    project.commit()
    deleted.unlink()
    built, new = project.write("built", ""), project.write("new", "")
    assert project_files(project.root) == [".gitignore", "new"]
    assert (is_ignored(project.root, built), is_ignored(project.root, new)) == (True, False)


def test_inside_a_hook_git_is_asked_about_the_project(project, tmp_path, monkeypatch):
    project.write("a.md", "")
    project.commit()
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "another"))
    assert project_files(project.root) == ["a.md"]


def test_a_repository_that_git_cannot_read_is_not_an_empty_one(project):
    project.commit()
    project.write(".git/index", "damaged")
    assert code_of(project_files, project.root) == "git-failed"


@pytest.mark.parametrize("path", ["", "/a", "a"])
def test_no_pattern_matches_nothing(path):
    assert not path_matcher([])(path)


def test_a_folder_stands_for_what_it_holds_except_in_a_count():
    assert path_matcher(["docs/*"])("docs/api/a.md")
    assert not path_matcher(["docs/*"], contents=False)("docs/api/a.md")
