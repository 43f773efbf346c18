import ast
import re
import warnings
from pathlib import Path

import pytest

import yomiato
from yomiato.core.errors import Location, Problem, YomiatoError, emit_warning
from yomiato.experiments.session.assistant_messages import (
    JAPANESE_EXPLANATIONS,
    LANGUAGE_VARIABLE,
    explain_problems,
)


def test_every_tracker_and_stop_error_has_an_explanation():
    calls = [
        node
        for directory in ["hardware", "experiments/session"]
        for path in (Path(yomiato.__file__).parent / directory).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in {"TrackerError", "SessionStoppedError"}
    ]
    codes = {call.args[1].value for call in calls}
    assert len(codes) >= 10 and codes <= JAPANESE_EXPLANATIONS.keys()


@pytest.mark.parametrize(
    ("study_language", "launcher_language", "is_explained"),
    [("ja", "", True), ("en", "", False), ("en", "ja", True), ("ja", "en", False)],
)
@pytest.mark.parametrize("code", ["tracker-disconnected", "unlisted-code"])
def test_explanation_follows_english_message(
    monkeypatch, study_language, launcher_language, is_explained, code
):
    monkeypatch.setenv(LANGUAGE_VARIABLE, launcher_language)
    shown_warnings = []
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda message, *_: shown_warnings.append(message)
        with pytest.raises(YomiatoError) as raised, explain_problems(study_language):
            emit_warning(Problem(code, Location("P1"), "failed.", "warning"))
            raise YomiatoError("failed.", code, Location("P1"))
    assert raised.value.code == code and str(shown_warnings[0]) == str(raised.value)
    assert re.fullmatch("P1: failed." + ("\n.*ください。" if is_explained else ""), str(raised.value))
