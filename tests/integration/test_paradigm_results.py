"""Maze, choices, ratings and hooks, from a session to its tables and its export."""

import re
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean, stdev

import pandas as pd
import pytest

import yomiato
from tests.support.paradigm_studies import ITEMS, ScriptedDisplay, run_method, write_paradigm_study
from yomiato.analysis.export import export_study
from yomiato.analysis.measures import maze
from yomiato.analysis.quality.exclusions import flag_exclusions
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.participants.roster import record_consent
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.session_record import BUILTIN_EVENTS
from yomiato.study.settings.cleaning import CleaningSettings

MORE_ITEMS = """\
3,a,猫が|{verb:走った。},x-x-x|机を。,自然ですか。,,,7,とても不自然|とても自然
4,a,犬が|{verb:吠えた。},x-x-x|皿に。,自然ですか。,,,7,とても不自然|とても自然
5,a,鳥が|{verb:鳴いた。},x-x-x|箱へ。,どちらが好きですか。,,朝顔|夕顔,,
6,a,魚が|{verb:泳いだ。},x-x-x|紙と。,泳ぎましたか。,no,,,
7,a,虫が|{verb:飛んだ。},x-x-x|靴の。,自信はありますか。,,,3,
"""


def read_table(study, name):
    return pd.read_parquet(study.results_directory / f"{name}.parquet")


@contextmanager
def write_hook_entries(trial):
    trial.journal.append("probe", pulse=60 + trial.number, method="=1+1")
    yield
    trial.journal.append(
        "note", item=trial.document.item, value=[1, "二"] if trial.number == 1 else trial.number
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    settings = "[questions]\ntimeout_ms = 5000\nshuffle_choices = false"
    study = write_paradigm_study(tmp_path_factory.mktemp("study"), settings, ITEMS + MORE_ITEMS)
    keys = {"1_a_q1": ["2"], "2_a_q1": ["7"], "3_a_q1": ["2"], "4_a_q1": ["3"], "6_a_q1": ["nothing"]}
    run_method(study, "maze", ScriptedDisplay(keys), around_trial=write_hook_entries)
    with pytest.warns(yomiato.YomiatoWarning, match="do not vary"):
        yomiato.analyze(study)
    return study


def test_only_answered_questions_with_a_key_are_scored(study):
    questions = read_table(study, "questions").set_index("item")
    assert list(questions["question_type"]) == [
        "yes-no",
        "choice",
        "scale",
        "scale",
        "scale",
        "choice",
        "yes-no",
        "scale",
    ]
    assert questions["correct"].dropna().to_dict() == {"p1": True, "1": True}
    assert list(questions["response"].fillna("")) == ["yes", "議員", "7", "2", "3", "朝顔", "", "1"]
    assert list(questions.index[questions["timed_out"]]) == list(
        questions.index[questions["response_ms"].isna()]
    )
    assert list(questions.index[questions["timed_out"]]) == ["6"]
    assert list(questions.loc["1", ["choice_order", "response_position"]]) == ["1|2|3", 2]
    assert set(read_table(study, "screens")["session_accuracy"]) == {1}


def test_ratings_are_standardized_within_their_scale(study):
    z_scores = read_table(study, "questions").set_index("item")["rating_z"].dropna()
    ratings = {"2": 7, "3": 2, "4": 3}
    mean, sd = fmean(ratings.values()), stdev(ratings.values())
    assert z_scores.to_dict() == pytest.approx(
        {item: (rating - mean) / sd for item, rating in ratings.items()}
    )


def test_wrong_choice_has_no_reading_time(study):
    words = read_table(study, "maze")
    # The scripted participant always presses the left key.
    assert list(words["correct"]) == list(words["side"] == "left") == list(words["reading_ms"] == 300)
    assert words.loc[~words["correct"], "reading_ms"].isna().all() and set(words["choice_ms"]) == {300}
    assert list(words["corrected_ms"] == 920) == list(~words["correct"])
    assert list(words["excluded"] == "no distractor") == list(words["unit"] == 1)
    for _, trial in words.groupby("trial"):
        assert list(trial["after_error"]) == [
            not trial["correct"].iloc[:index].all() for index in range(len(trial))
        ]
    assert list(words.loc[words["item"] == "1", "distractor"])[1:] == ["けれども", "眠るを", "窓の。"]


@pytest.mark.parametrize("margin", [0, 0.01])
def test_min_maze_accuracy_excludes_a_participant_below_it(study, margin):
    choices = read_table(study, "maze").query("unit > 1 and not practice")
    settings = CleaningSettings(min_maze_accuracy=choices["correct"].mean() + margin)
    data = flag_exclusions(load_study_data(load_study_sessions(study)), settings)
    [words] = dict(maze.compute_measures(data, settings))["maze"]
    for table in [data.screens, data.responses, words]:
        assert set(table["excluded"] == "low maze accuracy") == {bool(margin)}


def test_hook_entries_reach_a_table_with_their_trial(study):
    events = read_table(study, "hook-events").head(4)
    assert list(events["event"]) == ["probe", "note"] * 2 and list(events["item"]) == ["p1", "p1", "1", "1"]
    assert list(events["pulse"].dropna()) == [61, 62] and list(events["value"].dropna()) == ['[1, "二"]', "2"]
    assert set(events["method"]) == {"maze"} and set(events["user_method"].dropna()) == {"=1+1"}


def test_every_new_column_is_defined(study):
    codebook = pd.read_csv(study.results_directory / "codebook.csv")
    undefined = codebook[codebook["meaning"].str.contains("Define it here")]
    assert set(undefined["column"]) == {"pulse", "user_method", "value"}


def test_hook_cannot_write_a_builtin_event(tmp_path):
    with pytest.raises(yomiato.YomiatoError, match='event "finished"'):
        run_method(
            write_paradigm_study(tmp_path),
            "maze",
            around_trial=lambda trial: trial.journal.append("finished"),
        )


def test_every_event_of_a_session_is_listed_as_builtin():
    package = Path(yomiato.__file__).parent
    paths = [
        path for name in ["session", "paradigms"] for path in (package / "experiments" / name).glob("*.py")
    ]
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    assert {"plan", "calibrated"} <= set(re.findall(r'journal\.append\(\s*"(\w+)"', source)) <= BUILTIN_EVENTS


@pytest.mark.parametrize("is_masked", [False, True])
def test_export_has_every_response_and_masks_every_text(study, tmp_path, is_masked):
    record_consent(study, "P1")
    export_study(study, tmp_path / "export", mask_text=is_masked)
    [path] = (tmp_path / "export").rglob("sub-*_events.tsv")
    events = pd.read_csv(path, sep="\t", dtype=str)
    assert (events["trial_type"] == "pair").sum() == len(read_table(study, "maze"))
    responses = events.loc[events["trial_type"] == "question", "response"].fillna("")
    choices = ["2", "1"] if is_masked else ["議員", "朝顔"]
    assert list(responses) == ["yes", choices[0], "7", "2", "3", choices[1], "", "1"]
    contents = b"".join(path.read_bytes() for path in (tmp_path / "export").rglob("*") if path.is_file())
    assert {word.encode() in contents for word in ["秘書", "朝顔", "けれども", "不自然"]} == {not is_masked}


def test_planted_effects_on_maze_times_and_ratings_are_recovered(tmp_path):
    rows = [
        f"{item},{condition},記者{particle}|{{verb:批判した}}|議員は|辞めた。,x-x-x|けれども|眠るを|窓の。,自然ですか。,7"
        for item in range(1, 25)
        for condition, particle in [("easy", "を"), ("hard", "が")]
    ]
    settings = """
    [[simulation.effects]]
    where = { condition = "hard", region = "verb" }
    ms = 300
    [[simulation.rating_effects]]
    where = { condition = "hard" }
    points = -1
    [[models]]
    name = "maze"
    table = "maze"
    formula = "reading_ms ~ condition + (1 | participant) + (1 | item)"
    where = { region = "verb" }
    [[models]]
    name = "rating"
    table = "questions"
    formula = "rating ~ condition + (1 | participant) + (1 | item)"
    """
    items = "\n".join(["item,condition,text,distractors,question,scale", *rows])
    study = write_paradigm_study(tmp_path, settings, items)
    simulate_participants(study, 24, ["maze"])
    yomiato.analyze(study)
    models = pd.read_csv(study.results_directory / "models.csv")
    effects = models[models["term"].str.startswith("condition")].set_index("model")
    for name, planted in {"maze": 300, "rating": -1}.items():
        estimate, se = effects.loc[name, ["estimate", "se"]]
        assert abs(estimate - planted) < 3 * se < abs(planted) / 2
