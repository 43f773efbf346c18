import pytest

from yomiato.core.errors import YomiatoError
from yomiato.summaries import tally_errors


def test_tally_errors_rejects_inconsistent_system_spelling(tmp_path):
    (path := tmp_path / "a.csv").write_text("document,system,kind\n1,lead,\n2,LEAD,\n")
    with pytest.raises(YomiatoError, match=r'row 3, column system: "LEAD"'):
        tally_errors([path], "takamura")


def test_tally_errors_rejects_unknown_tag_and_scheme(tmp_path):
    (path := tmp_path / "a.csv").write_text("document,kind\n1,typo\n")
    with pytest.raises(YomiatoError, match="ungrammatical, unclear-logic"):
        tally_errors([path], "takamura")
    with pytest.raises(YomiatoError, match="nishikawa, takamura, morita"):
        tally_errors([path], "other")
