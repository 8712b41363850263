from dataclasses import dataclass
from typing import Annotated

import pydantic
import pytest

from truegreen.replies import Invalid, extract_json


@pydantic.dataclasses.dataclass
class Order:
    count: Annotated[int, pydantic.Field(gt=0)]


@dataclass
class Plan:
    orders: list[Order]


@pytest.mark.parametrize(
    ("into", "reply", "expected"),
    [
        (list[Order], '[{"count": N}]', [Order(2)]),
        (Order | None, '{"count": N}', Order(2)),
        (dict[str, Order], '{"a": {"count": N}}', {"a": Order(2)}),
        (Plan, '{"orders": [{"count": N}]}', Plan([Order(2)])),
        (dict[str, pydantic.PositiveInt], '{"a": N}', {"a": 2}),
    ],
)
def test_constraints_hold_wherever_the_type_is_nested(into, reply, expected):
    assert extract_json(reply.replace("N", "2"), into=into) == expected
    with pytest.raises(Invalid, match="greater than 0"):
        extract_json(reply.replace("N", "-2"), into=into)
