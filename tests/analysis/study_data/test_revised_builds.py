"""Tests of edits to the item sheet after collection. Every sheet here has true labels, which follow from its texts."""

import random
import shutil

import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.simulation.sessions import simulate_participants

NOUNS = ["猫", "犬", "馬"]
ROWS = [
    {
        "item": str(number),
        "condition": condition,
        "role": "item",
        "case": case,
        "text": f"昨日|{noun}{particle}|追いかけた|{{head:少年は}}|公園で|休んだ。",
        "question": "少年が追いましたか。",
        "answer": answer,
    }
    for number, noun in enumerate(NOUNS, 1)
    for condition, case, particle, answer in [("a", "acc", "を", "yes"), ("b", "nom", "が", "no")]
] + [
    {
        "item": "f",
        "condition": "",
        "role": "filler",
        "case": "",
        "text": "雨が|降った。",
        "question": "",
        "answer": "",
    }
]


def format_sheet(rows):
    return pd.DataFrame(rows).to_csv(index=False)


def get_plain_text(row):
    return row["text"].replace("{head:", "").replace("}", "").replace("|", "")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    study = write_test_study(tmp_path_factory.mktemp("revisions"), format_sheet(ROWS))
    simulate_participants(study, 2, ["self-paced"])
    return study


@pytest.fixture
def directory(original, tmp_path):
    return shutil.copytree(original.directory, tmp_path / "study")


@pytest.fixture
def rows():
    return [dict(row) for row in ROWS]


def read_trials(directory, rows, settings=""):
    """Return the labels and the answer key of each trial, indexed by its text, and the warnings' codes."""
    sessions = load_study_sessions(write_test_study(directory, format_sheet(rows), settings))
    trials = sessions.screens[["participant", "build", "screen"]].join(
        sessions.documents, on=["build", "screen"]
    )
    trials = trials.merge(sessions.responses[["participant", "screen", "answer"]], "left")
    texts = [
        sessions.builds[row.build].screens[row.screen].document.text.string for row in trials.itertuples()
    ]
    return trials.set_axis(texts).astype(object).fillna(""), [problem.code for problem in sessions.problems]


def swap_cells(first, second, *columns):
    for column in columns:
        first[column], second[column] = second[column], first[column]


def swap_condition_names(rows):
    for row in rows:
        row["condition"] = {"a": "b", "b": "a"}.get(row["condition"], row["condition"])


def test_swapped_condition_names_change_nothing_until_the_user_decides(directory, rows):
    before, _ = read_trials(directory, rows)
    swap_condition_names(rows)
    after, codes = read_trials(directory, rows)
    assert after.equals(before) and codes == ["rename-withheld"]
    simulate_participants(write_test_study(directory, format_sheet(rows)), 2, ["self-paced"])
    with pytest.raises(YomiatoError, match="follow_renames"):
        read_trials(directory, rows)
    trials, _ = read_trials(directory, rows, "analysis.follow_renames = true")
    assert set(zip(trials["condition"], trials["case"], strict=True)) == {
        ("b", "acc"),
        ("a", "nom"),
        ("", ""),
    }


def test_a_new_name_reaches_earlier_readers_even_of_a_deleted_text(directory, rows):
    for row in rows:
        row["condition"] = {"a": "subject", "b": "object", "": ""}[row["condition"]]
    trials, codes = read_trials(directory, rows[2:])
    assert set(trials["condition"]) == {"subject", "object", ""} and codes == [
        "text-renamed",
        "text-replaced",
    ]


def test_a_deleted_item_is_not_pooled_with_the_item_that_takes_its_number(directory, rows):
    for row in rows[2:6]:
        row["item"] = str(int(row["item"]) - 1)
    trials, _ = read_trials(directory, rows[2:], "analysis.follow_renames = true")
    assert trials.index.str[2].to_series(index=trials["item"]).groupby("item").nunique().tolist() == [1] * 4


def test_readers_of_a_reworded_text_keep_its_key_and_columns(directory, rows):
    before, _ = read_trials(directory, rows)
    rows[0] |= {
        "text": rows[0]["text"].replace("追いかけた", "追いかけない"),
        "answer": "no",
        "case": "other",
    }
    after, codes = read_trials(directory, rows)
    assert after.equals(before) and codes == ["text-replaced"]


def test_a_corrected_key_column_and_role_reach_readers_of_the_same_text(directory, rows):
    rows[0] |= {"answer": "no", "case": "other"}
    rows[-1]["role"] = "practice"
    trials, codes = read_trials(directory, rows)
    assert trials.loc[get_plain_text(rows[0]), ["answer", "case"]].tolist() == [False, "other"] and not codes
    assert trials.loc["雨が降った。", "practice"].all()


def test_a_column_that_changed_with_the_question_is_withheld(directory, rows):
    before, _ = read_trials(directory, rows)
    rows[0] |= {"question": "猫が追いましたか。", "answer": "no", "case": "other"}
    after, codes = read_trials(directory, rows)
    assert after.equals(before) and codes == ["columns-withheld"]


@pytest.mark.parametrize(
    ("cells", "message"), [({"answer": "maybe"}, "column answer"), ({"condition": "a"}, "also in row 2")]
)
def test_an_invalid_row_is_an_error(directory, rows, cells, message):
    rows[1] |= cells
    with pytest.raises(YomiatoError, match=f"row 3.*{message}"):
        read_trials(directory, rows)


def write_covariates(directory, has_text, covered_rows=ROWS):
    """Write a value for each unit of `covered_rows`, and return the values by text and offset."""
    cells = []
    for row in covered_rows:
        start = 0
        for unit, text in enumerate(get_plain_text({"text": row["text"].replace("|", " ")}).split(), 1):
            cells.append((row["item"], row["condition"], unit, text, len(cells), get_plain_text(row), start))
            start += len(text)
    table = pd.DataFrame(cells, columns=["item", "condition", "unit", "text", "value", "sentence", "start"])
    (directory / "covariates").mkdir(exist_ok=True)
    table.iloc[:, :5].drop(columns=[] if has_text else "text").to_csv(
        directory / "covariates/a.csv", index=False
    )
    return table.set_index(["sentence", "start"])["value"].to_dict()


def read_covariates(directory, rows, settings=""):
    sessions = load_study_sessions(write_test_study(directory, format_sheet(rows), settings))
    [build] = sessions.builds.values()
    units = sessions.covariates.build_units(
        build, "bunsetsu", sessions.get_areas(build.fingerprint, "bunsetsu")
    )
    return {
        (build.documents[unit.document].text.string, unit.start): unit.value
        for unit in units.dropna(subset="value").itertuples()
    }


def test_covariates_by_unit_number_are_refused_after_a_split(directory, rows):
    assert write_covariates(directory, has_text=False) == read_covariates(directory, rows)
    rows[0]["text"] = rows[0]["text"].replace("追いかけた", "追い|かけた")
    with pytest.raises(YomiatoError, match=r"a.csv, row 4.*fits both versions"):
        load_study_data(load_study_sessions(write_test_study(directory, format_sheet(rows))))


def test_covariates_of_a_word_that_two_conditions_share_are_refused_after_a_swap(directory, rows):
    (directory / "covariates").mkdir()
    (directory / "covariates/a.csv").write_text(
        "item,condition,unit,text,value\n1,a,4,少年は,9\n", encoding="utf-8"
    )
    swap_condition_names(rows)
    with pytest.raises(YomiatoError, match="fits both versions"):
        read_covariates(directory, rows)


def apply_random_edit(rows, rng):
    """Edit `rows` as a user might. A key or factor changes only with its text, so the original ones stay true."""
    row, other = rng.sample(rows, 2)
    match rng.choice(
        [
            "rename",
            "rename all",
            "swap",
            "swap all",
            "swap texts",
            "reorder",
            "reword",
            "re-key",
            "re-segment",
            "delete",
        ]
    ):
        case "rename":
            row[rng.choice(["item", "condition"])] = rng.choice(["1", "2", "9", "a", "b", "z"])
        case "rename all":
            column = rng.choice(["item", "condition"])
            for each in rows:
                each[column] += "x" if each[column] else ""
        case "swap":
            swap_cells(row, other, "item", "condition")
        case "swap all":
            swap_condition_names(rows)
        case "swap texts":
            swap_cells(row, other, "text", "case", "role", "question", "answer")
        case "reorder":
            rng.shuffle(rows)
        case "reword":
            row |= {"text": row["text"].replace("。", "よ。"), "case": "other"}
        case "re-key" if row["question"]:
            column, old, new = rng.choice([("text", "昨日", "今日"), ("question", "ました", "ません")])
            row |= {
                column: row[column].replace(old, new),
                "answer": "no" if row["answer"] == "yes" else "yes",
            }
        case "re-segment":
            row["text"] = row["text"].replace(*rng.choice([("追いかけた", "追い|かけた"), ("昨日|", "昨日")]))
        case "delete":
            rows.remove(row)


def test_random_edits_leave_earlier_readers_right_or_refused(directory):
    expected, _ = read_trials(directory, ROWS)
    accepted_count = covariate_count = 0
    for seed in range(60):
        rng, rows = random.Random(seed), [dict(row) for row in ROWS]
        for _ in range(rng.randint(1, 4)):
            apply_random_edit(rows, rng)
        settings = f"analysis.follow_renames = {rng.choice(['true', 'false'])}"
        expected_values = write_covariates(directory, rng.random() < 0.5, rng.sample(ROWS[:-1], 2))
        try:
            actual, codes = read_trials(directory, rows, settings)
        except YomiatoError:
            continue
        accepted_count += 1
        true_columns = ["participant", "role", "case", "answer"]
        assert actual[true_columns].equals(expected[true_columns]), seed
        assert actual.reset_index().groupby(["item", "condition"])["index"].nunique().max() == 1, seed
        if not actual.equals(expected):
            assert "text-renamed" in codes, seed
            for row in rows:
                if (text := get_plain_text(row)) in actual.index:
                    assert set(actual.loc[[text], "item"] + actual.loc[[text], "condition"]) == {
                        row["item"] + row["condition"]
                    }, seed
        try:
            values = read_covariates(directory, rows, settings)
        except YomiatoError:
            continue
        covariate_count += 1
        assert values == expected_values, seed
    assert accepted_count >= 50 and covariate_count >= 15
