import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yomiato import YomiatoError, fit
from yomiato.stimuli.documents import Question
from yomiato.stimuli.items.sheet import read_documents
from yomiato.study.study import load_study
from yomiato.workflows.check_study import check_study
from yomiato.workflows.import_linger import import_linger

ITEMS = """\
% relative clauses
# practice 1 -
練習です。
# rc 1 a
昨日|記者を@np|批判@v|した@v|議員は|辞めた。
?q1 議員は辞めましたか。 Y
? 記者は辞めましたか。 N
# rc 1 b
昨日|記者が@np|批判した@v|議員は|辞めた。
? 議員は辞めましたか。 Y

# filler 1 -
今朝は　風が|強かった。
雨も降った。
"""


def write_experiment(directory, items=ITEMS, encoding="utf-8", **files):
    directory.mkdir(exist_ok=True)
    for name, text in {"items": items, **files}.items():
        (directory / name).write_bytes(text.encode(encoding))
    return directory


def import_experiment(directory, *arguments, **files):
    warnings = import_linger(directory / "new", write_experiment(directory / "old", *arguments, **files))
    study = load_study(directory / "new")
    documents, problems = read_documents(study)
    assert not problems
    return study, documents, "\n".join(map(str, warnings))


def get_regions(document):
    return dict(
        zip(
            [span.label for span in document.text.layer("region")], document.text.units("region"), strict=True
        )
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "euc-jp", "cp932"])
def test_import_linger_converts_windows_and_tags(tmp_path, encoding):
    study, (practice, a, b, filler), warnings = import_experiment(
        tmp_path, ITEMS.replace("\n", "\r\n"), encoding
    )
    assert [
        (document.item, document.condition, document.role, document.experiment)
        for document in (practice, a, filler)
    ] == [
        ("practice-1", "", "practice", ""),
        ("rc-1", "a", "item", "rc"),
        ("filler-1", "", "filler", ""),
    ]
    assert a.text.units("bunsetsu") == ["昨日", "記者を", "批判", "した", "議員は", "辞めた。"]
    assert filler.text.units("bunsetsu") == ["今朝は", "風が", "強かった。", "雨も降った。"]
    assert (get_regions(a)["v"], get_regions(b)["np"]) == ("批判した", "記者が")
    assert a.questions == (Question("議員は辞めましたか。", True), Question("記者は辞めましたか。", False))
    assert (study.settings.language, warnings) == ("ja", "")
    # Linger's default keys are the reverse of yomiato's.
    assert (study.lab.keys.yes, study.lab.keys.no) == ("f", "j")


def test_imported_study_passes_check_and_simulate(tmp_path, cli):
    cli("new", tmp_path / "new", "--from-linger", write_experiment(tmp_path / "old") / "items")
    cli("check", tmp_path / "new")
    cli("simulate", tmp_path / "new", "--participants", 2, "--method", "self-paced")
    assert (
        "exists already" in cli("new", tmp_path / "new", "--from-linger", tmp_path / "old", status=1).output
    )


def test_import_linger_converts_or_reports_each_preference(tmp_path):
    preferences = """\
set BreakInterval 20; set RandomOrder 0
set YesKey j ; set NoKey "F"
set WrongAnswer {}
set BgColor "light gray"
set TextColor chartreuse9
set WindowSize 2
set MaskJoins 1
#set GoKey x
set Experiment blockReading
set PreDelay [expr 2 * 500]
set SplitMark /
"""
    study, documents, warnings = import_experiment(tmp_path, "# e 1 a\nA|b/c d.", preferences=preferences)
    settings, lab = study.settings, study.lab
    assert (settings.session.break_every, settings.order.shuffle, settings.session.feedback) == (
        20,
        False,
        False,
    )
    assert (lab.keys.advance, lab.keys.yes, lab.keys.no, lab.font.background) == (
        "space",
        "j",
        "f",
        "#d3d3d3",
    )
    assert documents[0].text.units("bunsetsu") == ["A|b", "c", "d."]
    assert "not imported: TextColor, WindowSize." in warnings
    assert "blockReading" in warnings and "Tcl code at line 10 " in warnings


def test_import_linger_uses_declared_encoding(tmp_path):
    _, documents, _ = import_experiment(
        tmp_path, "# e 1 a\n我們|讀書。", "big5", preferences="set LangEncoding big5"
    )
    assert documents[0].text.string == "我們讀書。"


def test_import_linger_reads_practice_items_from_introduction(tmp_path):
    introduction = "instruct {Welcome.}\ncreateItem {\n# practice 1 -\nTry this_one.\n? Ready? Y\n}\n"
    _, documents, warnings = import_experiment(tmp_path, "# e 2 a\nGo on.", introduction=introduction)
    assert (documents[0].role, documents[0].text.units("bunsetsu")) == ("practice", ["Try", "this one."])
    assert "self_paced.instructions" in warnings


def test_import_linger_warns_about_each_difference(tmp_path):
    items = "# e 1 a\nAnn:@ it@V+1 {was} so@V+1 odd._Yes.\n* Who?\n! Who? {a b c} {a b}\n# e 1 b\n\\#1 was@obj odd."
    _, (a, b), warnings = import_experiment(tmp_path, items)
    assert (a.text.string, b.text.string) == ("Ann: it {was} so odd. Yes.", "#1 was odd.")
    for expected in [
        "fill-in",
        "several correct answers",
        "never masked",
        "two windows",
        "V_1, V_1.2",
        "lacks (V_1, V_1.2, obj)",
    ]:
        assert expected in warnings


def test_import_linger_keeps_long_item_on_one_screen(tmp_path):
    study, _, _ = import_experiment(tmp_path, "# e 1 a\n" + "A line.\n" * 7)
    assert study.settings.layout.lines == 7


def test_import_linger_reports_all_invalid_lines_and_creates_nothing(tmp_path, cli):
    linger_path = write_experiment(tmp_path / "old", "# e 1\nOne.\n? Is it?\n# e 2 a\nTwo @tag.")
    output = cli("new", tmp_path / "new", "--from-linger", linger_path, status=1).output
    assert re.findall(r"items, line (\d)", output) == ["1", "3", "5"]
    assert not (tmp_path / "new").exists()
    assert "no items file" in cli("new", tmp_path / "new", "--from-linger", tmp_path, status=1).output


WORD = st.text("あ読カab1{}\\、", min_size=1, max_size=4).map("w{}".format)


@given(
    st.lists(
        st.tuples(st.lists(WORD, min_size=1, max_size=2), st.sampled_from(" |\n")), min_size=1, max_size=6
    )
)
def test_import_linger_preserves_arbitrary_windows(tmp_path_factory, parts):
    text = "".join("_".join(words) + gap for words, gap in parts)
    _, (document,), _ = import_experiment(tmp_path_factory.mktemp("linger"), f"# e 1 a\n{text}")
    assert document.text.units("bunsetsu") == [" ".join(words) for words, _ in parts]


@pytest.mark.parametrize(("name", "text_count"), [("linger-example", 292), ("linger-hindi/items", 348)])
def test_import_linger_preserves_windows_of_public_experiments(tmp_path, data, name, text_count):
    linger_path = data / "self-paced" / name
    import_linger(tmp_path / "new", linger_path)
    documents, _ = read_documents(load_study(tmp_path / "new"))
    lines = (
        (linger_path if linger_path.is_file() else linger_path / "items")
        .read_text(encoding="utf-8")
        .splitlines()
    )
    words = [word for line in lines if line[:1] not in "#?" for word in line.split()]
    assert len(documents) == text_count
    assert [unit for document in documents for unit in document.text.units("bunsetsu")] == [
        word.partition("@")[0].replace("_", " ").strip() for word in words
    ]
    errors = {
        problem.code for problem in check_study(tmp_path / "new").problems if problem.severity == "error"
    }
    assert errors == (set() if name == "linger-example" else {"unfit-script", "unmatched-region"})


def test_import_linger_converts_multiple_choice_questions(tmp_path):
    questions = [
        "!q1 誰が寝ましたか。 {猫 犬 a|b} 犬",
        '! The ____ slept. {old_cat "young dog"} {"young dog"}',
        "? Was it late? N",
    ]
    _, (document,), warnings = import_experiment(tmp_path, "\n".join(["# e 1 a", "犬が|寝た。", *questions]))
    assert document.questions == (
        Question("誰が寝ましたか。", "犬", ("猫", "犬", "a|b")),
        Question("The ____ slept.", "young dog", ("old cat", "young dog")),
        Question("Was it late?", False),
    )
    assert not warnings


@pytest.mark.parametrize(("line", "message"), [("! Who? a b", "in braces"), ("! Who? {a b} c", "not one of")])
def test_import_linger_rejects_invalid_multiple_choice_questions(tmp_path, line, message):
    with pytest.raises(YomiatoError, match=f"line 3: .*{message}"):
        import_experiment(tmp_path, f"# e 1 a\nGo on.\n{line}")


def test_imported_study_runs_when_items_have_different_conditions(tmp_path, cli):
    versions = [(1, "a"), (1, "b"), (2, "c"), (2, "d"), (3, "a")]
    items = "".join(f"# e {item} {name}\nItem {item} is {name}.\n" for item, name in versions)
    cli("new", tmp_path / "new", "--from-linger", write_experiment(tmp_path / "old", items))
    cli("check", tmp_path / "new")
    cli("simulate", tmp_path / "new", "--participants", 2, "--method", "self-paced")


@pytest.mark.parametrize(
    ("conditions", "terms"),
    [
        (["ab", "ab"], "condition + length + (1 + condition | participant) + (1 + condition | item)"),
        (["abc", "abc"], "condition + length + (1 + condition || participant) + (1 + condition || item)"),
        (["a", "b"], "condition + (1 + condition | participant) + (1 | item)"),
    ],
)
def test_import_linger_writes_a_log_model_with_the_slopes_of_the_design(tmp_path, conditions, terms):
    items = "".join(
        f"# e {item} {name}\nIt {'wa' + 's' * item}@verb {name}.\n"
        for item, names in enumerate(conditions, 1)
        for name in names
    )
    import_experiment(tmp_path, items)
    text = (tmp_path / "new" / "study.toml").read_text(encoding="utf-8")
    (model,) = tomllib.loads(re.sub("(?m)^# ", "", text[text.index("# [[models]]") :]))["models"]
    assert model["formula"] == f"log(reading_ms) ~ {terms}"
    assert model["where"] == {"region": "verb", "experiment": "e"}


def count_false_positives(formula, run_count):
    """Fit `formula` to null data in which the effect varies by participant and by item, with an SD of 40 ms."""
    rng = np.random.default_rng(0)
    participant, item = np.divmod(np.arange(24 * 16), 16)
    contrast = (participant + item) % 2 - 0.5
    design = pd.DataFrame(
        {"participant": participant, "item": item, "condition": np.where(contrast > 0, "b", "a")}
    )
    count = 0
    for _ in range(run_count):
        (intercept, slope), (item_intercept, item_slope) = rng.normal(0, 40, (2, 2, 24))
        mean_ms = (
            500
            + intercept[participant]
            + item_intercept[item]
            + (slope[participant] + item_slope[item]) * contrast
        )
        times = design.assign(reading_ms=mean_ms * rng.lognormal(0, 0.12, len(design)))
        count += fit(formula, times).coefficients["p"].iloc[1] < 0.05
    return count


@pytest.mark.filterwarnings("ignore::yomiato.YomiatoWarning")
def test_suggested_model_has_the_nominal_rate_of_false_positives(tmp_path):
    import_experiment(tmp_path, "# e 1 a\nIt ran@verb off.\n# e 1 b\nHe ran@verb off.")
    formula = re.search('formula = "(.*)"', (tmp_path / "new" / "study.toml").read_text(encoding="utf-8"))[1]
    assert count_false_positives(formula, 40) <= 4
