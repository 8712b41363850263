"""A reference that is the subject in disguise agrees with everything, and proves nothing."""

import pytest

from tests.support.catalogue import CALC, HEAD, adopted, codes
from truegreen import api

ORACLE = """
import calc

def plain(text):
    return calc.evaluate(text)

def reworded(text):
    try:
        return calc.evaluate(text)
    except calc.CalcError as error:
        raise ValueError("refused") from error

def shares_one_check(text):
    return int(text) if text else calc.evaluate(text)

def own(text):
    if not text.isdigit():
        raise ValueError("only digits")
"""


def gate_with(project, reference, head=HEAD):
    project.write("oracle.py", ORACLE)
    head = head.replace("builtins:int", reference).replace('["ValueError"]', '["Exception"]')
    gate = adopted(project, CALC, head)
    gate.edit("empty", "rejection", "")
    gate.edit("not a number", "rejection", "x")
    return gate


def outcomes(gate):
    return [codes(gate.parity()), codes(gate.call(api.hunt_rejections, inputs=50))]


@pytest.mark.parametrize("reference", ["calc:evaluate", "oracle:plain", "oracle:reworded"])
def test_a_reference_that_runs_the_subject_is_unmeasured(project, reference):
    gate = gate_with(project, reference)
    assert outcomes(gate) == [["same-code"]] * 2
    assert gate.parity().exit_code == 3


def test_a_reference_may_share_some_of_the_subjects_code(project):
    parity, hunt = outcomes(gate_with(project, "oracle:shares_one_check"))
    assert (parity, "same-code" in hunt) == ([], False)


def test_a_reference_may_lie_among_the_sources(project):
    head = HEAD.replace('["calc/"]', '["calc/", "oracle.py"]').replace(
        'errors = ["CalcError"]', 'errors = ["CalcError", "ValueError"]'
    )
    assert outcomes(gate_with(project, "oracle:own", head)) == [[], []]
