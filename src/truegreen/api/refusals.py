"""A gate's public function always gives a report, also when it refuses."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

from truegreen.core.findings import Refusal, Report

P = ParamSpec("P")


def reports_refusals(gate: str) -> Callable[[Callable[P, Report]], Callable[P, Report]]:
    def decorate(function: Callable[P, Report]) -> Callable[P, Report]:
        @wraps(function)
        def reporting(*arguments: P.args, **options: P.kwargs) -> Report:
            try:
                return function(*arguments, **options)
            except Refusal as refusal:
                return refusal.report(gate)

        return reporting

    return decorate
