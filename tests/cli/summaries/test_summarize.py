import pandas as pd

from tests.support.summarizer_texts import ENGLISH_ARTICLE, JAPANESE_ARTICLE, RS3, RSD, write_text_file
from yomiato.summaries import summarize


def test_summarize_prints_summary_of_one_file(cli, tmp_path):
    result = cli(
        "summaries",
        "summarize",
        write_text_file(tmp_path, "a.txt", JAPANESE_ARTICLE, "cp932"),
        "--max-chars",
        50,
    )
    assert result.stdout == f"{summarize(JAPANESE_ARTICLE, max_chars=50)}\n"


def test_summarize_writes_scorable_table_for_directory(cli, tmp_path):
    (text_directory := tmp_path / "texts").mkdir()
    (
        write_text_file(text_directory, "a.txt", ENGLISH_ARTICLE),
        write_text_file(text_directory, "b.txt", JAPANESE_ARTICLE),
    )
    references = write_text_file(
        tmp_path, "references.csv", "document,text\na,Rain stopped before noon\nb,雨はやんだ\n"
    )
    methods = ["--method", "Compressive", "--method", "oracle", "--references", references]
    result = cli(
        "summaries",
        "summarize",
        text_directory,
        "--max-words",
        14,
        *methods,
        "--out",
        tmp_path / "summaries.csv",
    )
    assert result.stderr.count("Warning") <= 1
    summaries = pd.read_csv(tmp_path / "summaries.csv").set_index(["system", "document"])["text"]
    assert summaries["oracle"].tolist() == ["Rain stopped before noon.", "雨は昼前にやんだ。"]
    assert "compressive" in cli("summaries", "score", tmp_path / "summaries.csv", references).stdout


def test_summarize_merges_tree_and_text_with_same_stem(cli, tmp_path):
    text_prefix = (
        "The ferry, which was built in 1970, stopped running because its engine failed. Islanders now row"
    )
    write_text_file(tmp_path, "a.rsd", RSD), write_text_file(tmp_path, "a.rs3", RS3)
    write_text_file(tmp_path, "a.txt", f"{text_prefix} across and carry their own mail.")
    result = cli("summaries", "summarize", tmp_path, "--max-words", 5, "--method", "tree-knapsack")
    assert result.stdout == "The ferry, stopped running\n"


def test_summarize_together_writes_pareto_front(cli, tmp_path):
    files = (
        write_text_file(tmp_path, "a.txt", ENGLISH_ARTICLE),
        write_text_file(tmp_path, "b.txt", "Boats left early. The market closed."),
    )
    options = ["--method", "nsga2", "--together", "--front", "--out", tmp_path / "front.csv"]
    cli("summaries", "summarize", *files, "--max-words", 12, *options)
    front = pd.read_csv(tmp_path / "front.csv")
    assert list(front) == ["document", "system", "text", "position", "frequency", "distinct_words"]
    assert len(front) > 1 and set(front["document"]) == {"all"}


def test_stream_prints_one_summary_per_date(cli, tmp_path):
    table = write_text_file(
        tmp_path, "news.csv", "document,date,text\nb,2024/10/1,Oil spread.\na,2024/9/30,Oil leaked.\n"
    )
    assert cli("summaries", "stream", table, "--max-words", 9).stdout == (
        "# 2024-09-30, lexrank\nOil leaked.\n\n# 2024-10-01, lexrank\nOil leaked. Oil spread.\n\n"
    )


def test_summarize_reports_invalid_input(cli, tmp_path):
    table = write_text_file(tmp_path, "texts.csv", "document,text\na,Oil leaked.\nb,\n")
    command = ["summaries", "summarize", table, "--max-words", 9]
    assert 'document "b", method lexrank: the document is empty' in cli(*command, status=1).stderr
    assert "this input would be overwritten" in cli(*command, "--out", table, status=1).stderr
    assert "has the option query" in cli(*command, "--query", "oil", status=1).stderr
    assert "one budget" in cli(*command[:3], status=2).stderr
