import os
import time

import pytest

from truegreen.core.cache import Analyses, cache_location


@pytest.fixture
def sizes(tmp_path, monkeypatch):
    """Gives each file's size, and the files that had to be analysed for it."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("TRUEGREEN_NO_CACHE", raising=False)

    def run(**contents):
        analysed = []

        def size(path, content):
            analysed.append(path)
            return len(content)

        return Analyses(tmp_path, "sizes", contents.items(), size, int).results, analysed

    return run


def test_only_a_file_that_changed_is_analysed_again(sizes):
    assert sizes(a=b"12", b=b"1") == ({"a": 2, "b": 1}, ["a", "b"])
    assert sizes(a=b"12", b=b"123") == ({"a": 2, "b": 3}, ["b"])
    assert sizes(a=b"12", b=b"123") == ({"a": 2, "b": 3}, [])


@pytest.mark.parametrize(
    "damaged",
    [
        lambda data: b"",
        lambda data: data[:32],
        lambda data: data[:-1],
        lambda data: data[:-1] + b"\7",
        lambda data: bytes(len(data)),
    ],
)
def test_a_cache_that_a_power_cut_damaged_is_a_miss(sizes, tmp_path, damaged):
    sizes(a=b"12")
    location = cache_location(tmp_path, "sizes")
    location.write_bytes(damaged(location.read_bytes()))
    assert sizes(a=b"12") == ({"a": 2}, ["a"])


def test_one_edit_among_many_files_is_remembered_too(sizes):
    files = {f"file{number}": b"1" for number in range(50)}
    sizes(**files)
    assert [sizes(**files, new=b"12")[1] for _ in range(2)] == [["new"], []]


def test_a_write_prunes_files_that_are_old_or_over_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("truegreen.core.cache.MAX_CACHE_BYTES", 5000)
    (folder := tmp_path / "truegreen").joinpath("modules").mkdir(parents=True)
    files = [("recent", 3000, 1), ("too-much", 3000, 2), ("old", 0, 31), ("modules/old", 0, 31)]
    for name, size, days in files:
        (folder / name).write_bytes(bytes(size))
        os.utime(folder / name, (time.time() - days * 86400,) * 2)
    Analyses(tmp_path, "sizes", [("a", b"1")], lambda _, data: len(data), int)
    assert {"recent", "too-much", "old"} & set(os.listdir(folder)) == {"recent"}
    assert os.listdir(folder / "modules") == []


def test_by_default_the_cache_is_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert cache_location(tmp_path, "sizes").parent == tmp_path / ".cache/truegreen"


def test_a_large_input_is_spread_over_the_cores(tmp_path, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_NO_CACHE", "1")
    monkeypatch.setattr("truegreen.core.cache.cores", lambda: 2)
    monkeypatch.setattr("threading.active_count", lambda: 1)
    contents = [(str(number), bytes(100_000)) for number in range(9)]
    found = Analyses(tmp_path, "", contents, lambda *_: os.getpid(), int).results
    assert len(set(found.values())) == 2
