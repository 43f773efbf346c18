import pytest

from tests.support.recording_factory import format_asc_block, read_asc_lines


def format_trials(*texts, before=(), after=(), has_ids=True):
    """Return the lines of a trial for each of `texts`, whose variables are `before` and `after` it."""
    for number, text in enumerate(texts, 1):
        start = 1000 * number
        yield from (f"MSG {start - 10} {message.format(text)}" for message in before)
        if has_ids:
            yield f"MSG {start} TRIALID {number}"
        yield format_asc_block(start + 5, start + 500)
        yield from (f"MSG {start + 510} {message.format(text)}" for message in after)


def read_variables(directory, *lines):
    return read_asc_lines(directory, *lines).variables[["trial", "name", "value"]].to_numpy().tolist()


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("prefix", ["!V TRIAL_VAR", "var"])
def test_variables_belong_to_their_trial_before_or_after_it(tmp_path, prefix, has_ids):
    lines = format_trials("a b", "c", before=[prefix + " x {}"], after=[prefix + " y {}"], has_ids=has_ids)
    assert read_variables(tmp_path, *lines) == [
        [1, "x", "a b"],
        [1, "y", "a b"],
        [2, "x", "c"],
        [2, "y", "c"],
    ]


def test_an_initial_value_does_not_shift_the_variables(tmp_path):
    lines = format_trials("a", "b", after=["!V TRIAL_VAR x {}"])
    assert read_variables(tmp_path, "MSG 5 !V TRIAL_VAR x none", *lines)[1:] == [[1, "x", "a"], [2, "x", "b"]]


def test_variables_of_a_trial_that_never_started_shift_no_others(tmp_path):
    lines = [*format_trials("a", "b", before=["var x {}"]), "MSG 2990 var x c"]
    assert read_variables(tmp_path, *lines)[:2] == [[1, "x", "a"], [2, "x", "b"]]


def test_variables_can_have_their_labels_in_one_message(tmp_path):
    lines = format_trials("a", after=["!V TRIAL_VAR_DATA 7 {}"])
    assert read_variables(tmp_path, "MSG 5 TRIAL_VAR_LABELS item cond", *lines) == [
        [1, "item", "7"],
        [1, "cond", "a"],
    ]
