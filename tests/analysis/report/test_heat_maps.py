import pandas as pd

from tests.support.report_factory import parse_report
from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.analysis.report.heat_maps import iter_heat_maps
from yomiato.analysis.results.store import ResultStore, get_table_paths
from yomiato.core.tables import write_parts
from yomiato.simulation.sessions import simulate_participants


def test_heat_maps_merge_builds_unless_the_text_changed(tmp_path):
    study = write_test_study(tmp_path)
    simulate_participants(study, 2, ["self-paced"])
    items = (tmp_path / "items.csv").read_text(encoding="utf-8")
    simulate_participants(write_test_study(tmp_path, items.replace("駅で", "港で")), 2, ["self-paced"])
    analyze(study)
    texts = parse_report(study.results_directory).find(class_="texts").find_all("p")
    assert [text.b.text[0] + text.span.text for text in texts] == ["1昨日"] * 2 + ["2港で", "2駅で"] * 2
    times = pd.read_parquet(study.results_directory / "self-paced.parquet").query(
        "screen == '1_object_p1' and unit == 1"
    )
    assert times["build"].nunique() == 2
    assert texts[0].span["title"].startswith(f"{times['reading_ms'].mean():.0f} ms")


def test_iter_heat_maps_groups_by_text_if_screen_names_are_trial_numbers(tmp_path):
    trials = [("a", "1", "cat", 200), ("a", "2", "dog", 400), ("b", "1", "dog", 600), ("b", "2", "cat", 300)]
    times = pd.DataFrame(trials, columns=["participant", "screen", "text", "total_ms"]).assign(
        unit=1, length=3
    )
    write_parts([times], get_table_paths(tmp_path, "eye"))
    [heat_map] = iter_heat_maps(ResultStore(tmp_path, ["eye"]))
    assert [(name, units[0][:2]) for name, units in heat_map.screens] == [
        ("a 1", ["cat", 250]),
        ("a 2", ["dog", 500]),
    ]
