import pandas as pd
import pytest

from tests.support.gaze_files import FIXATION, TRIAL, write_report_file
from tests.support.reading_time_files import get_rows
from tests.support.recording_factory import write_lines
from tests.support.trial_factory import format_trial
from yomiato import YomiatoError, load_study
from yomiato.analysis.foreign import measure_gaze, read_gaze
from yomiato.analysis.measures.eye_tracking import MEASURES
from yomiato.analysis.pipeline import analyze
from yomiato.recordings.eyelink.message_constants import SCREEN_END, SCREEN_ONSET
from yomiato.simulation.sessions import simulate_participants
from yomiato.stimuli.build import load_build
from yomiato.workflows.create_study import write_study

ITEMS = [
    ("港の朝", "漁師たちは夜明け前に港へ集まり、網の点検を始めた。風が弱まると、3隻の小型船が沖へ向かった。"),
    ("", "駅前の書店で、友人が勧めてくれた旅行記を買った。帰りの電車では、窓の外も見ずに読み続けた。"),
]


def format_character_areas(*lines):
    characters = [(line, *pair) for line, text in enumerate(lines) for pair in enumerate(text)]
    return [
        f"RECTANGLE {unit} {20 * x + 40} {50 * y} {20 * x + 60} {50 * y + 50} {character}"
        for unit, (y, x, character) in enumerate(characters, 1)
    ]


def test_measure_gaze_builds_units_across_lines_and_after_a_title(tmp_path):
    areas = format_character_areas("朝", "白い猫が大きな魚を食べて、眠っ", "ていた。")
    path = write_lines(tmp_path / "a.asc", format_trial(1000, 1, 35, areas=areas), format_trial(2000, 2, 50))
    times = measure_gaze(read_gaze([path]), layer="bunsetsu")
    assert times["text"].tolist() == ["朝", "白い", "猫が", "大きな", "魚を", "食べて、", "眠っていた。"]
    assert times["total_ms"].tolist() == [100, *[0] * 6]


def test_measure_gaze_maps_data_viewer_ids_to_units(tmp_path):
    path = write_report_file(tmp_path / "f.txt", f"{TRIAL} {FIXATION}", "p 1 200 1", "p 1 150 2", "p 1 90 5")
    rows = [f"p 1 {unit} {character}" for unit, character in enumerate("猫が魚を見た", 1)]
    gaze = read_gaze([path], areas=write_report_file(tmp_path / "a.txt", f"{TRIAL} IA_ID IA_LABEL", *rows))
    assert get_rows(measure_gaze(gaze, layer="bunsetsu"), "text gaze_ms") == [
        ["猫が", 350],
        ["魚を", None],
        ["見た", 90],
    ]
    assert measure_gaze(gaze, layer="suw")["total_ms"].tolist() == [200, 150, 0, 0, 90, 0]
    with pytest.raises(YomiatoError, match="each character"):
        measure_gaze(read_gaze([path]), layer="bunsetsu")


@pytest.mark.filterwarnings("ignore:.*has no residuals")
@pytest.mark.parametrize("spacing", ["false", "true"])
def test_analyze_files_gives_the_measures_of_a_study_from_character_areas(tmp_path, cli, spacing):
    items = pd.DataFrame(ITEMS, columns=["title", "text"]).assign(item=["1", "2"])
    write_study(tmp_path / "study", f"[layout]\ncells = 42\nspacing = {spacing}", items)
    study = load_study(tmp_path / "study")
    simulate_participants(study, 2)
    analyze(study)
    screens = pd.read_parquet(study.results_directory / "screens.parquet")
    build = load_build(study, screens["build"][0])
    grid, characters = build.grid, build.characters
    names = screens[["participant", "screen"]].assign(
        trial_id=read_gaze([study.data_directory]).screens["screen"]
    )
    areas = characters[["screen", "text"]].assign(
        unit=characters.groupby("screen").cumcount() + 1,
        left=grid.get_cell_left(characters["cell"]),
        right=grid.get_cell_left(characters["cell"] + characters["width"]),
        top=grid.get_line_top(characters["line"]),
        bottom=grid.get_line_top(characters["line"] + 1),
    )
    areas = names.merge(areas).drop(columns="screen").rename(columns={"trial_id": "screen"})
    areas.to_csv(tmp_path / "areas.csv", index=False)
    options = ["--areas", tmp_path / "areas.csv", "--start", SCREEN_ONSET, "--end", SCREEN_END]

    cli("analyze-files", study.data_directory, *options, "--out", tmp_path / "out")

    keys = ["participant", "screen", "unit"]
    columns = ["text", "length", "pos", "is_first", "is_last", *MEASURES, "total_z"]
    for name in ["eye-bunsetsu", "eye-suw"]:
        expected = pd.read_parquet(study.results_directory / f"{name}.parquet")
        actual = pd.read_parquet(tmp_path / "out" / f"{name}.parquet").rename(columns={"screen": "trial_id"})
        assert len(actual) == len(expected)
        actual = expected[keys].merge(names.merge(actual, on=["participant", "trial_id"]), "left")
        pd.testing.assert_frame_equal(actual[columns], expected[columns], check_dtype=False, atol=1e-3)
    assert "is_first" in " ".join(pd.read_csv(tmp_path / "out" / "models.csv")["term"])
