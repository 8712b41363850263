import re

import pytest

from truegreen.core.patterns import lazy_pattern


def test_a_lazy_pattern_has_its_flags_and_the_attributes_of_a_compiled_one():
    pattern = lazy_pattern(r"(a)+", re.IGNORECASE)
    assert [pattern.fullmatch(text) is not None for text in ("aA", "b")] == [True, False]
    assert (pattern.sub("-", "bAb"), pattern.groups) == ("b-b", 1)


def test_a_lazy_pattern_is_compiled_by_its_first_use():
    pattern = lazy_pattern("(")
    with pytest.raises(re.error):
        pattern.match("")
