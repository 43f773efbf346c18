import numpy as np
import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.core.errors import YomiatoError
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.settings.simulation import EffectSettings
from yomiato.summaries import summarize

SENTENCES = [
    "港の朝市が、三年ぶりに駅前の広場で再開した。",
    "初日には二十の店が並び、早朝から客が集まった。",
    "最も売れたのは、地元の漁師が作った干物だった。",
    "隣の町からは、臨時のバスが一時間おきに走った。",
    "広場の隅では、高校生が太鼓の演奏を披露した。",
    "昼前に降り出した雨で、店は早めに片付けを始めた。",
    "組合は、来月から毎週日曜日に朝市を開くという。",
]


TEXT = "".join(SENTENCES)


SLOW_SENTENCES = {"sim001": [2, 3], "sim002": [5, 6]}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = write_test_study(
        tmp_path_factory.mktemp("reader"), f"item,title,text\nmarket,朝市が再開,{TEXT}\n"
    )
    for sentences in SLOW_SENTENCES.values():
        # A study counts the title as sentence 1.
        effect = EffectSettings(where={"item": "market", "sentence": [n + 2 for n in sentences]}, ms=250)
        simulate_participants(study, 1, ["eye", "self-paced"], samples=False, effects=[effect])
    analyze(study)
    return study


@pytest.mark.parametrize("table", ["eye-bunsetsu.csv", "eye-bunsetsu.parquet", "self-paced.csv"])
@pytest.mark.parametrize("participant", SLOW_SENTENCES)
def test_reader_selects_each_participants_slow_sentences(study, table, participant):
    summary = summarize(
        TEXT, "reader", max_chars=48, times=study.results_directory / table, participant=participant
    )
    assert list(summary.units) == SLOW_SENTENCES[participant]


def test_reader_accepts_title_and_dataframe(study):
    times = pd.read_parquet(study.results_directory / "self-paced.parquet")
    summary = summarize(f"朝市が再開\n{TEXT}", "reader", max_chars=48, times=times, participant="sim001")
    assert str(summary) == SENTENCES[2] + SENTENCES[3]


def test_reader_command_reads_texts_from_study(study, cli):
    options = [
        "--method",
        "reader",
        "--times",
        study.results_directory / "self-paced.csv",
        "--participant",
        "sim002",
    ]
    assert cli(
        "summaries", "summarize", study.directory, "--max-chars", 48, *options
    ).stdout.strip() == "".join(SENTENCES[5:])


def test_reader_command_accepts_text_file_with_item(study, cli, tmp_path):
    (tmp_path / "article.txt").write_text(TEXT, encoding="utf-8")
    options = [
        "--method",
        "reader",
        "--times",
        study.results_directory / "self-paced.csv",
        "--participant",
        "sim002",
    ]
    result = cli("summaries", "summarize", tmp_path, "--max-chars", 48, *options, "--item", "market")
    assert result.stdout.strip() == "".join(SENTENCES[5:])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TEXT, {}, "more than one participant. Give one of: sim001, sim002"),
        (TEXT, {"participant": "sim001", "item": "port"}, 'no item "port"'),
        (TEXT.replace("二十", "二十五"), {"participant": "sim001"}, "not those of this text"),
    ],
    ids=["participant", "item", "text"],
)
def test_reader_rejects_ambiguous_or_mismatched_times(study, text, options, message):
    with pytest.raises(YomiatoError, match=message):
        summarize(text, "reader", max_chars=48, times=study.results_directory / "self-paced.csv", **options)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"total_residual_ms": [0, 50, -50]}, "Owls."),
        ({"total_residual_ms": [np.nan, -50, -20]}, "Bees."),
        ({"total_residual_ms": [0, 50, -50], "excluded": [None, "blink", None]}, "Cats."),
        ({"total_residual_ms": [0, 0, 0], "rereading_ms": [0, 0, 200]}, "Bees."),
        ({"total_residual_ms": [0, 0, 0], "information_status": ["giv", "new", None]}, "Owls."),
    ],
)
def test_reader_combines_residuals_rereading_and_status(columns, expected):
    times = pd.DataFrame({"text": ["Cats.", "Owls.", "Bees."], **columns})
    original = times.copy()
    assert str(summarize("Cats. Owls. Bees.", "reader", max_words=1, times=times)) == expected
    pd.testing.assert_frame_equal(times, original)


@pytest.mark.parametrize(
    ("column", "message"), [("total_ms", "no column of residuals"), ("total_residual_ms", "excluded or")]
)
def test_reader_rejects_table_without_residuals(column, message):
    with pytest.raises(YomiatoError, match=message):
        summarize("Cats.", "reader", max_words=1, times=pd.DataFrame({"text": ["Cats."], column: [np.nan]}))
