import pytest

from yomiato.core.errors import YomiatoError, get_problems
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.documents import Question
from yomiato.study.study import load_study
from yomiato.workflows.import_ibex_maze import import_ibex_maze

GENERATED = """\
[["subject", '1'], "Maze", {s:"記者を 批判した 議員は 辞めた。", a:"x-x-x けれども 眠るを 窓の。"}],
[["object", '1'], "Maze", {s:"記者が　批判した　議員は　辞めた。", a:"x-x-x けれども 眠るを 窓の。"}],
[["subject", '2'], "Maze", {s:"学生 を 助けた。 警官は 戻った。", a:"x-x-x ぬ そして。 泳ぐが 皿と。"}],
[["object", '2'], "Maze", {s:"学生 が 助けた。 警官は 戻った。", a:"x-x-x ぬ そして。 泳ぐが 皿と。"}],
[["filler", '1'], "Maze", {s:"雨が 降った。", a:"x-x-x 机を。"}],
"""
EXPERIMENT = r"""
var shuffleSequence = seq("intro", followEachWith("sep", randomize(startsWith("rel"))));
var defaults = ["Maze", {redo: true}, "Question", {as: ["Yes", "No"], hasCorrect: true}];
var items = [
  ["intro", "Message", {html: "<p>Don't rush [please].</p>"}],
  // [["rel_high", 9], "Maze", {s: "Not this one.", a: "x-x-x so why."}],
  ["practice", "Maze", {s: ["The old", "caf&eacute;", "closed."], a: ["x-x-x", "went", "a|b."], order: [0, 1, 0]}],
  /* Two designs. */
  [["rel_high", 1], "Maze", {"s": "She said \"no\" " + 'to \u00c9mile.', a: "x-x-x lamp sky sit of."},
    "Question", {q: "Did she agree?", hasCorrect: "no"}],
  [["rel_low", 1], "Maze", {s: "He said yes.", a: "x-x-x lamp sky."}, "Question", {q: "Did he agree?"}],
  [["fast", 2], "Maze", {s: "Dogs {bark}.", a: "x-x-x sofa."}, "Question", {q: "Nice?", hasCorrect: false}],
  [["slow", 3], "Maze", {s: "Cats nap.", a: "x-x-x sofa."},
    "Question", {q: "Who?", as: ["dogs", "cats"], hasCorrect: 1}]
];
"""


def import_source(directory, source):
    (directory / "items.js").write_text(source, encoding="utf-8")
    problems = import_ibex_maze(directory / "study", directory / "items.js")
    study = load_study(directory / "study")
    return study, {document.key: document for document in prepare_build(study).documents}, problems


def list_words(document):
    return [document.text.string[span.start : span.end] for span in document.text.layer("bunsetsu")]


@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_generated_japanese_lines_keep_their_words(tmp_path, space):
    study, documents, problems = import_source(tmp_path, GENERATED.replace(" ", space))
    assert (study.settings.language, study.settings.maze.on_error, problems) == ("ja", "stop", [])
    assert documents["1", "object"].text.string == "記者が批判した議員は辞めた。"
    assert list_words(documents["2", "subject"]) == ["学生", "を", "助けた。", "警官は", "戻った。"]
    assert documents["1", "subject"].distractors == ("", "けれども", "眠るを", "窓の。")
    assert documents["filler-5", ""].role == "filler"


def test_whole_experiment_imports_with_its_defaults_and_questions(tmp_path):
    study, documents, problems = import_source(tmp_path, EXPERIMENT)
    assert (study.settings.language, study.settings.maze.on_error) == ("en", "redo")
    practice, *items = documents.values()
    assert (practice.role, list_words(practice)) == ("practice", ["The old", "café", "closed."])
    assert practice.distractors == ("", "went", "a|b.")
    assert [item.text.string for item in items] == [
        'She said "no" to Émile.',
        "He said yes.",
        "Dogs {bark}.",
        "Cats nap.",
    ]
    assert [item.experiment for item in items] == ["e1", "e1", "e2", "e2"]
    assert [item.questions[0].answer for item in items] == ["No", "Yes", None, "cats"]
    assert items[3].questions == (Question("Who?", "cats", ("dogs", "cats")),)
    assert [(problem.location.line, problem.message[:7]) for problem in problems] == [(7, '"order"')]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('["a", "Maze", {s: "One two.", a: "x-x-x"}],', "s has 2 words and a has 1"),
        ('["a", "Maze", {s: "One "two".", a: "x-x-x b"}],', "s is missing"),
        ('["a", "Maze", {s: "One two., a: "x-x-x b"}],', "unmatched"),
        ('["a", "Maze", {s: "One <b>two</b>.", a: "x-x-x b"}],', "HTML tag <b>"),
        ('newController("Maze", {s: row.sentence, a: row.distractor})', "PCIbex"),
        ('["a", "Maze", {s: "One two.", a: "x-x-x b"}', "never closed"),
    ],
)
def test_invalid_item_is_reported_with_its_line_and_creates_nothing(tmp_path, line, expected):
    with pytest.raises(YomiatoError) as caught:
        import_source(tmp_path, GENERATED + line)
    [problem] = get_problems(caught.value)
    assert expected in problem.message and problem.location.line == 6
    assert not (tmp_path / "study").exists()


def test_new_command_imports_a_study_that_can_be_simulated(tmp_path, cli):
    (tmp_path / "items.txt").write_text(GENERATED, encoding="cp932")
    cli("new", tmp_path / "study", "--from-ibex-maze", tmp_path / "items.txt")
    cli("simulate", tmp_path / "study", "--method", "maze", "--participants", "2")
    assert len(list((tmp_path / "study" / "data").glob("*/maze/journal.jsonl"))) == 2
