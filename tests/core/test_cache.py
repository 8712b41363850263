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
