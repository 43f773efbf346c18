import numpy as np
import pandas as pd
import pytest
from scipy import stats

from yomiato.analysis.report.cell_means import summarize_cells
from yomiato.analysis.report.descriptives import build_descriptives_table, compute_descriptives
from yomiato.analysis.report.paper_tables import build_means_table
from yomiato.analysis.report.plots import draw_means
from yomiato.analysis.results.store import ResultStore, get_table_paths
from yomiato.core.tables import write_parts
from yomiato.study.settings.report import ReportSettings


def make_region_times():
    """Return a 2 x 2 design whose first region is four times as long as the others."""
    rng = np.random.default_rng(0)
    participant, item, unit = np.indices((8, 8, 3)).reshape(3, -1)
    version, length = (participant + item) % 4, np.where(unit, 3, 12)
    return pd.DataFrame(
        {
            "participant": participant,
            "item": item,
            "condition": np.array(list("abcd"))[version],
            "verb": np.array(list("pqrstuvw"))[item],
            "clause": np.array(["object", "subject"])[version % 2],
            "noun": np.array(["50% & $", "person"])[version // 2],
            "unit": unit,
            "region": np.array(["start", "head", "head+1"])[unit],
            "length": length,
            "total_ms": rng.normal(100, 10, len(unit)) * length,
            "rereading_ms": rng.choice([0, 200, np.nan], len(unit)),
            "skipped": rng.random(len(unit)) < 0.4,
            "reached": rng.random(len(unit)) < 0.8,
            "excluded": rng.choice(["pause", None], len(unit), p=[0.1, 0.9]),
        }
    )


def summarize_tables(directory, tables, levels=None, **options):
    for name, table in tables.items():
        write_parts([table], get_table_paths(directory, name))
    return compute_descriptives(ResultStore(directory, tables), levels or {}, ReportSettings(**options))


def test_summarize_cells_gives_the_paired_interval_over_root_two():
    rng = np.random.default_rng(2)
    ms = rng.normal(400, 100, (9, 1)) + rng.normal(0, 20, (9, 2))
    values, labels = (
        pd.DataFrame({"ms": ms.ravel()}),
        (pd.Categorical(["head"] * 18), pd.Categorical(["a", "b"] * 9)),
    )
    means = summarize_cells(values, pd.Series(np.arange(18) // 2), *labels)
    low, high = stats.ttest_rel(*ms.T).confidence_interval()
    assert (means["within_upper"] - means["within_lower"]).tolist() == pytest.approx(
        [(high - low) / 2**0.5] * 2
    )
    assert means.loc[0, ["lower", "upper"]].tolist() == pytest.approx(
        stats.ttest_1samp(ms[:, 0], 0).confidence_interval()
    )
    assert summarize_cells(values, pd.Series(range(18)), *labels)["within_se"].isna().all()


def test_descriptives_equal_means_of_participant_means_without_flagged_rows(tmp_path):
    times = make_region_times()
    table = build_descriptives_table(summarize_tables(tmp_path, {"eye": times}))
    rows = times[times["excluded"].isna()]
    for measure, values in {
        "total_ms": rows["total_ms"],
        "skipped": rows["skipped"][rows["reached"]],
        "reread": rows["rereading_ms"].dropna() > 0,
    }.items():
        keys = ["region", "clause", "noun"]
        by_participant = (
            rows.assign(value=values.astype(float)).groupby([*keys, "participant"])["value"].mean()
        )
        expected = by_participant.groupby(keys).agg(["mean", "sem", "count"])
        actual = table[table["measure"] == measure].set_index(keys).sort_index()
        np.testing.assert_allclose(actual[["mean", "se", "participants"]], expected)


def test_descriptives_keep_experiments_and_rating_scales_apart(tmp_path):
    times = make_region_times().assign(
        experiment=lambda rows: np.where(rows["item"] < 4, "x", "y"), excluded=None
    )
    times.loc[times["experiment"] == "y", "region"] = None
    questions = times[["participant", "experiment", "condition"]].assign(
        question=times["unit"] + 1,
        rating=times["unit"].map({1: 2, 2: 6}),
        correct=times["unit"].map({0: True}).astype("boolean"),
    )
    table = build_descriptives_table(summarize_tables(tmp_path, {"eye": times, "questions": questions}))
    regions = table.query("measure == 'total_ms'").groupby("experiment")["region"].unique()
    assert [list(names) for names in regions] == [["start", "head", "head+1"], ["0", "1", "2"]]
    assert set(table.query("measure == 'rating'")[["question", "mean"]].itertuples(index=False)) == {
        (2, 2),
        (3, 6),
    }
    assert table.query("measure == 'accuracy'")["mean"].tolist() == [1] * 8


def test_the_means_table_follows_the_options_and_escapes_latex(tmp_path):
    options = {"measures": ["total_ms"], "regions": ["head+1", "head"], "labels": {"head": r"\input{x}"}}
    [summary] = summarize_tables(tmp_path, {"eye": make_region_times()}, {"clause": ["subject"]}, **options)
    lines = build_means_table(summary, ReportSettings(**options), False).format_latex("en").splitlines()
    assert lines[5] == r"measure & clause & noun & head+1 & \textbackslash{}input\{x\} \\"
    assert lines[7].startswith(r"Total time (ms) & subject & 50\% \& \$ & ")


def test_draw_means_uses_colour_by_line_style_and_a_separate_scale_for_a_long_region(tmp_path):
    [summary] = summarize_tables(tmp_path, {"eye": make_region_times()})
    long_axes, critical_axes = draw_means(summary, "total_ms", ReportSettings()).axes
    assert critical_axes.get_ylim()[1] < 400 < long_axes.get_ylim()[0]
    lines = [line for line in critical_axes.lines if line.get_gid() == "means"]
    assert pd.factorize(np.array([line.get_color() for line in lines]))[0].tolist() == [0, 0, 1, 1]
    assert [line.get_linestyle() for line in lines] == ["-", "--", "-", "--"]
    expected = summary.means.query("measure == 'total_ms' and condition == 'a' and region != 'start'")["mean"]
    np.testing.assert_allclose(lines[0].get_ydata(), expected)


def test_descriptives_take_a_measure_from_the_units_if_the_regions_lack_it(tmp_path):
    regions = make_region_times().rename(columns={"total_ms": "reading_ms"})
    words = regions.assign(reading_ms=1.0, correct=regions["region"] != "head")
    table = build_descriptives_table(summarize_tables(tmp_path, {"maze": words, "maze-region": regions}))
    assert (table.query("measure == 'reading_ms'")["mean"] > 200).all()
    assert table.query("measure == 'correct'").groupby("region")["mean"].mean().to_dict() == {
        "start": 1,
        "head": 0,
        "head+1": 1,
    }


def test_draw_means_is_not_flattened_by_the_interval_of_a_sparse_cell(tmp_path):
    times = make_region_times().query("region == 'head' or (region == 'head+1' and participant < 2)")
    times = times.assign(
        excluded=None,
        total_ms=times["total_ms"].mask(times["region"] == "head+1", times["total_ms"] ** 2 / 300),
    )
    [summary] = summarize_tables(
        tmp_path, {"eye": pd.concat([times, times.query("region == 'head'").assign(region="verb")])}
    )
    [axes] = draw_means(summary, "total_ms", ReportSettings()).axes
    means = summary.means.query("measure == 'total_ms'")
    assert means["within_lower"].min() < axes.get_ylim()[0] < means["mean"].min()
    assert means["mean"].max() < axes.get_ylim()[1] < means["within_upper"].max()
