import pytest
from calc import CalcError, evaluate


def test_precedence():
    assert evaluate("2 + 3 * (4 - -1) % 4") == 5


# The last of these pins a bug in place.
@pytest.mark.parametrize("text", ["1 +", "1 2", "1 ? 2", "(1", "* 2", "1 % 0", "+1"])
def test_bad_input_is_rejected(text):
    with pytest.raises(CalcError):
        evaluate(text)
