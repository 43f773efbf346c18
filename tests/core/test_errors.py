import ast
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import yomiato
from yomiato.core.errors import Location, Problem, ProblemsError, YomiatoError, get_problems

LOCATION = Location(Path("a: b, c.xlsx"), sheet="items", row=np.int64(14), column="text")


def test_error_message_starts_with_its_location():
    assert str(YomiatoError("is empty.", "empty", LOCATION)) == (
        'a: b, c.xlsx, sheet "items", row 14, column text: is empty.'
    )
    assert str(YomiatoError("No input.", "empty")) == "No input."


def test_problem_keeps_the_error_s_fields_through_json():
    problem = Problem.from_error(YomiatoError("is empty: fill it.", "empty", LOCATION))
    assert problem == Problem("empty", LOCATION, "is empty: fill it.")
    assert Problem.from_dict(json.loads(json.dumps(problem.to_dict()))) == problem


@pytest.mark.parametrize(
    "error", [YomiatoError("x", "a", LOCATION), ProblemsError([Problem("a", LOCATION, "x")])]
)
def test_error_survives_transfer_between_processes(error):
    assert get_problems(pickle.loads(pickle.dumps(error))) == (Problem("a", LOCATION, "x"),)


def test_every_error_in_the_source_has_a_code():
    calls_without_code = [
        f"{path}:{node.lineno}"
        for path in Path(yomiato.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) == "YomiatoError"
        and len(node.args) < 2
        and "code" not in {keyword.arg for keyword in node.keywords}
    ]
    assert calls_without_code == []
