import pandas as pd
import pytest

import yomiato
from tests.support.tiny_language_model import write_tiny_model
from yomiato.analysis.foreign.surprisal import add_surprisal
from yomiato.stimuli.surprisal.units import SurprisalOptions


@pytest.mark.parametrize(("words", "separator"), [(["猫が", "寝た。"], ""), (["ab", "b", "a"], " ")])
def test_add_surprisal_rebuilds_the_text_from_all_participants(tmp_path, words, separator):
    write_tiny_model(tmp_path / "model")
    rows = [(participant, "1", unit, word) for participant in "pq" for unit, word in enumerate(words)]
    times = pd.DataFrame(rows[:0:-1], columns=["participant", "item", "unit", "text"])
    options = SurprisalOptions(str(tmp_path / "model"), tmp_path)
    expected = yomiato.compute_surprisal(separator.join(words), options.model, cache_directory=tmp_path)
    assert (
        add_surprisal(times, options)["surprisal"].tolist() == expected["surprisal"][times["unit"]].tolist()
    )
    with pytest.raises(yomiato.YomiatoError, match="unit 1 of item 1 has several texts"):
        add_surprisal(times.assign(text=times["text"] + times["participant"]), options)
