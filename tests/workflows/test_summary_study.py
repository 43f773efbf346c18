from collections import Counter

import pandas as pd
import pytest

from yomiato.experiments.design.counterbalancing import select_documents
from yomiato.experiments.design.validation import prepare_build
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.settings.simulation import EffectSettings
from yomiato.study.study import load_study
from yomiato.summaries import score

DOCUMENTS = {
    "market": "港の朝市が、三年ぶりに再開した。初日には二十の店が並んだ。組合は、朝市を毎週開くという。",
    "bridge": "町の古い橋が、春に架け替えられる。工事は半年ほど続く。住民は、仮の橋を歩いて渡る。",
    "school": "山の小学校で、稲刈りが行われた。児童は鎌の使い方を習った。収穫した米は、給食に使われる。",
    "museum": "県の博物館が、化石の展示を始めた。展示には恐竜の歯もある。入場は、今月末まで無料だ。",
    "ferry": "島へ渡る船が、故障で止まった。修理には部品の交換が要る。郵便は、当面は漁船で運ばれる。",
    "garden": "駅前の花壇に、球根が植えられた。作業には商店街も加わった。花壇は、来春に見頃を迎える。",
}


EDITOR_SUMMARIES = {name: text.partition("。")[0] + "という。" for name, text in DOCUMENTS.items()}


REFERENCES = {name: text.replace("という", "そうだ") for name, text in EDITOR_SUMMARIES.items()}


def write_text_table(directory, name, texts, **columns):
    pd.DataFrame({"document": list(texts), "text": list(texts.values()), **columns}).to_csv(
        directory / name, index=False
    )
    return directory / name


def run_study_command(cli, directory, *options, status=0):
    documents = write_text_table(directory, "documents.csv", DOCUMENTS)
    return cli(
        "summaries",
        "study",
        documents,
        "--max-chars",
        36,
        *options,
        "--out",
        directory / "study",
        status=status,
    )


@pytest.fixture(scope="module")
def study(cli, tmp_path_factory):
    directory = tmp_path_factory.mktemp("summary_study")
    summaries_path = write_text_table(
        directory, "editor.csv", EDITOR_SUMMARIES | {"ferry": "船が{故障}で|止まったという。"}
    )
    references = write_text_table(directory, "references.csv", REFERENCES)
    result = run_study_command(
        cli,
        directory,
        "--method",
        "lead",
        "--method",
        "random",
        "--summaries",
        summaries_path,
        "--references",
        references,
    )
    assert not result.stderr
    return load_study(directory / "study")


def test_summary_study_counterbalances_documents_and_methods(study):
    documents = prepare_build(study).documents
    presentation_counts = Counter()
    for list_number in (1, 2, 3):
        items = [
            document
            for document in select_documents(documents, study.settings.order, list_number, "eye")
            if document.role == "item"
        ]
        assert sorted(document.item for document in items) == sorted(DOCUMENTS)
        assert Counter(document.condition for document in items) == {"editor": 2, "lead": 2, "random": 2}
        assert sum(document.questions[0].answer for document in items) == 3
        presentation_counts.update(document.key for document in items)
    assert len(presentation_counts) == 18


def test_summary_study_has_verbatim_texts_correct_probes_and_scores(study):
    documents = {document.key: document for document in prepare_build(study).documents}
    assert str(documents["ferry", "editor"].text) == "船が{故障}で|止まったという。"
    for document in documents.values():
        ((question, answer, *_),) = document.questions
        assert (question.partition("「")[2].partition("」")[0] in str(document.text)) == answer
        if document.role == "item":
            assert document.extras["score_rouge_2"] == pytest.approx(
                score(str(document.text), REFERENCES[document.item], "rouge-2").value
            )


def test_summary_study_analysis_ranks_methods_with_scores(study, cli):
    effects = [
        EffectSettings(where={"condition": "random"}, ms=240),
        EffectSettings(where={"condition": "lead"}, ms=120),
    ]
    simulate_participants(study, 9, ["self-paced"], effects=effects)
    cli("analyze", study.directory)
    ranking = pd.read_csv(study.results_directory / "readability.csv").sort_values("rank")
    assert ranking["condition"].tolist() == ["editor", "lead", "random"]
    items = pd.read_excel(study.directory / "items.xlsx", engine="openpyxl")
    means = items.groupby("condition")["score_rouge_1"].mean()
    assert ranking["score_rouge_1"].tolist() == pytest.approx(means.tolist(), abs=0.001)
    page = (study.results_directory / "report.html").read_text(encoding="utf-8")
    assert all(name in page for name in ranking["condition"]) and "rouge" in page.lower()


def test_summary_study_preserves_questions_and_warns_without_references(cli, tmp_path):
    summaries_path = write_text_table(
        tmp_path, "editor.csv", EDITOR_SUMMARIES, question="町の話でしたか。", answer=["yes", "no"] * 3
    )
    assert (
        "no references"
        in run_study_command(cli, tmp_path, "--method", "lead", "--summaries", summaries_path).stderr
    )
    documents = prepare_build(load_study(tmp_path / "study")).documents
    assert {document.questions[0].text for document in documents if document.condition == "editor"} == {
        "町の話でしたか。"
    }


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (dict(list(EDITOR_SUMMARIES.items())[1:]), 'document "market": no summary by editor'),
        (EDITOR_SUMMARIES | {"port": "港。"}, 'row 8: "port" is not among the documents'),
        (EDITOR_SUMMARIES | {"ferry": " "}, "row 6: the summary is empty"),
    ],
)
def test_summary_study_rejects_incomplete_design_before_writing(cli, tmp_path, texts, message):
    result = run_study_command(
        cli,
        tmp_path,
        "--method",
        "lead",
        "--summaries",
        write_text_table(tmp_path, "editor.csv", texts),
        status=1,
    )
    assert message in result.stderr
    assert not (tmp_path / "study").exists()


def test_summary_study_does_not_score_summary_against_itself(cli, tmp_path):
    summaries_path = write_text_table(tmp_path, "editor.csv", EDITOR_SUMMARIES)
    references = tmp_path / "references.csv"
    references.write_bytes(summaries_path.read_bytes() + f"ferry,{REFERENCES['ferry']}\n".encode())
    result = run_study_command(
        cli, tmp_path, "--method", "lead", "--summaries", summaries_path, "--references", references
    )
    assert "only reference" in result.stderr
    items = pd.read_excel(tmp_path / "study" / "items.xlsx", engine="openpyxl").query("condition == 'editor'")
    expected = score(EDITOR_SUMMARIES["ferry"], REFERENCES["ferry"], "rouge-1").value
    assert items.set_index("item")["score_rouge_1"].dropna().to_dict() == pytest.approx({"ferry": expected})


def test_summary_study_requires_two_methods(cli, tmp_path):
    assert "two methods" in run_study_command(cli, tmp_path, "--method", "lead", status=1).stderr
