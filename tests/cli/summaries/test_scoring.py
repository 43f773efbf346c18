import pandas as pd
import pytest

from tests.support.summary_samples import JAPANESE_SUMMARIES
from yomiato.summaries import score, score_matrix


def test_score_applies_weights_from_fit_weights(cli, tmp_path):
    rated, references, weights, output_path = (tmp_path / f"{name}.csv" for name in "abcd")
    ratings = [5 * score(text, JAPANESE_SUMMARIES[0], "rouge-2", "char").value for text in JAPANESE_SUMMARIES]
    pd.DataFrame({"document": 1, "text": JAPANESE_SUMMARIES, "rating": ratings}).to_csv(rated, index=False)
    pd.DataFrame({"document": [1], "text": JAPANESE_SUMMARIES[:1]}).to_csv(references, index=False)
    fitted = cli("summaries", "fit-weights", rated, references, "--unit=char", "--out", weights)
    assert "r = 1.000" in fitted.output
    assert "fitted" in cli("summaries", "score", rated, references, "--weights", weights, status=1).output
    cli("summaries", "score", rated, references, "--weights", weights, "--unit=char", "--out", output_path)
    assert (5 * pd.read_csv(output_path)["composite"]).tolist() == pytest.approx(ratings, abs=0.01)


def test_compare_accepts_texts_and_files(cli, tmp_path):
    (path := tmp_path / "a.txt").write_text(JAPANESE_SUMMARIES[0], encoding="cp932")
    assert cli("summaries", "compare", JAPANESE_SUMMARIES[0], path).output.count("1.0000") == 9
    assert "cannot be read" in cli("summaries", "compare", "absent.txt", path, status=1).output
    assert "ribes" in cli("summaries", "compare", "a", "b", "--score=rogue", status=1).output
    assert "rouge-su" in cli("summaries", "names").output


def test_score_pools_references_by_document(cli, tmp_path):
    summaries, references, output_path = (tmp_path / f"{name}.csv" for name in "abc")
    summaries.write_text(
        f"Document;Method;Text\n１;lead;{JAPANESE_SUMMARIES[0]}\n2;lead;\n", encoding="cp932"
    )
    pd.DataFrame({"item": [1, 1, 2], "text": JAPANESE_SUMMARIES[1:4]}).to_csv(references, index=False)
    assert "score 0" in cli("summaries", "score", summaries, references, "--out", output_path).output
    expected = score(JAPANESE_SUMMARIES[0], JAPANESE_SUMMARIES[1:3], "rouge-2").recall
    assert pd.read_csv(output_path)["rouge-2_recall"].tolist() == pytest.approx([expected, 0], abs=1e-6)
    assert (
        "would be overwritten"
        in cli("summaries", "score", summaries, references, "--out", references, status=1).output
    )
    references.write_text("document,text\n1,本\n", encoding="utf-8")
    assert 'row 3: document "2"' in cli("summaries", "score", summaries, references, status=1).output


def test_score_warns_when_systems_have_different_documents(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text(
        "document,system,text\n1,a,本\n2,a,雨\n1,b,本\n", encoding="utf-8"
    )
    assert '"b" has 1 of the 2 documents' in cli("summaries", "score", path, path).output


def test_matrix_writes_scores_by_id(cli, tmp_path):
    pd.DataFrame({"id": list("abc"), "text": JAPANESE_SUMMARIES[:3]}).to_csv(
        tmp_path / "texts.csv", index=False
    )
    cli("summaries", "matrix", tmp_path / "texts.csv", "--score=ribes", "--out", tmp_path / "out.csv")
    actual = pd.read_csv(tmp_path / "out.csv", index_col="id").loc[list("abc"), list("abc")]
    assert actual.to_numpy() == pytest.approx(score_matrix(JAPANESE_SUMMARIES[:3], "ribes"), abs=1e-6)


def test_variation_drops_excluded_participants(cli, tmp_path):
    flags = ["", "too_short", "", "duplicate excluded"]
    table = {
        "task": "a",
        "document": 1,
        "participant": list("wxyz"),
        "text": JAPANESE_SUMMARIES[:4],
        "flags": flags,
    }
    pd.DataFrame(table).to_csv(path := tmp_path / "writings.csv", index=False)
    assert "1 row(s) flagged as excluded" in cli("summaries", "variation", path, "--out", tmp_path).output
    assert pd.read_csv(tmp_path / "pairs.csv")["participant_2"].tolist() == ["x", "y", "y"]
