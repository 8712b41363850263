import pytest

from truegreen.source.go.constant_values import GoValues, Nanoseconds, NotConstant


def value(declarations, name="X"):
    return GoValues(f"package m\n{declarations}".encode()).value(name.split("."))


@pytest.mark.parametrize(
    ("declarations", "expected"),
    [
        ("const X = 1.0 / 2", 0.5),
        ("const X = 7 / 2", 3),
        ("const X = -7 / -2", 3),
        ("const X = 0x10 + 0b1 + 0o7 + 010 + 0", 32),
        ("const X float64 = 1", 1.0),
        ("const X int64 = 1e3", 1000),
        ("const X = float32(1) / 2", 0.5),
        ("const X = time.Duration(5)", Nanoseconds(5)),
        ("type Level int\nconst X = Level(2)", 2),
        ("type floatFlag bool\nconst X floatFlag = true", True),
        ('type floatName string\nconst X floatName = "1"', "1"),
        ("var ()\nconst ()\nvar X = []int{}", []),
        ("var X = &T{A: 1, B: []int{2}}", {"A": 1, "B": [2]}),
        ('const X = "\\\\\\"\\é"', '\\"é'),
    ],
)
def test_values(declarations, expected):
    found = value(declarations)
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("declarations", "name"),
    [
        ("var (\nA = 1\nX int\n)", "X"),
        ("var A, X = f()", "X"),
        ("var X T", "X.Port"),
        ("const X = Elsewhere", "X"),
        ("var X = double(2)", "X"),
        ('const X = "a" * 3', "X"),
        ("const X = 1 << 600", "X"),
    ],
)
def test_what_the_file_does_not_settle_has_no_value(declarations, name):
    with pytest.raises(NotConstant):
        value(declarations, name)


def test_an_element_without_a_key_has_no_name():
    with pytest.raises(KeyError):
        value("var X = []int{1}", "X.")
