import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato.core.errors import YomiatoError
from yomiato.recordings.eyelink.message_constants import format_trial_variable, validate_tracker_message


@given(st.text())
def test_format_trial_variable_returns_valid_message_for_any_text(value):
    message = format_trial_variable("condition", value)
    validate_tracker_message(message)
    assert len(message.split()) == 4


@pytest.mark.parametrize("text", ["", "12 ms", " -3 x", "主語", "a\nb", "50%", "x" * 120])
def test_validate_tracker_message_rejects_invalid_text(text):
    with pytest.raises(YomiatoError, match="cannot be sent"):
        validate_tracker_message(text)
