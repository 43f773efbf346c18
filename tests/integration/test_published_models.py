"""Published and independently counted results, from the command line."""

import re
from decimal import Decimal
from pathlib import Path

import pandas as pd

from tests.support.report_factory import parse_report

VALIDATION_PAGE = Path(__file__).parents[2] / "docs" / "validation" / "models.md"


def assert_printed_digits(actual_values, printed_values):
    for actual, printed in zip(actual_values, printed_values, strict=True):
        assert Decimal(float(actual)).quantize(Decimal(printed)) == Decimal(printed)


def test_the_manuals_settings_give_the_trimmed_models_of_bccwj_spr2(cli, data, tmp_path):
    [settings] = re.findall(r"```toml\n(.*?)```", VALIDATION_PAGE.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "spr2.toml").write_text(settings, encoding="utf-8")
    directory, source = tmp_path / "out", data / "self-paced"
    cli(
        "analyze-files",
        source / "bccwj-spr2.tsv.gz",
        "--settings",
        tmp_path / "spr2.toml",
        "--out",
        directory,
    )
    terms, variances, cleaning = (
        pd.read_parquet(directory / f"{name}.parquet") for name in ["models", "model-variances", "cleaning"]
    )
    output = (source / "bccwj-spr2-lme4-output.txt").read_text(encoding="utf-8").replace("## ", "")
    for name, label, trimmed_count in [("raw", "d_trim", 2990), ("log", "d_trim_log", 1726)]:
        summary = output.partition(f"Data: {label}\n")[2].partition("Correlation")[0]
        rows = terms[terms["model"] == name]
        printed_terms = [
            value for line in summary.split("t value")[1].strip().splitlines() for value in line.split()[1:]
        ]
        assert_printed_digits(rows[["estimate", "se", "statistic"]].to_numpy().ravel(), printed_terms)
        assert_printed_digits(
            rows[["aic", "bic", "log_likelihood"]].iloc[0], summary.split("df.resid")[1].split()[:3]
        )
        printed_variances = re.findall(r" (\d[\d.]*)", summary.split("Std.Dev.")[1].partition("Number")[0])
        assert_printed_digits(
            variances.loc[variances["model"] == name, ["variance", "sd"]].to_numpy().ravel(),
            printed_variances,
        )
        assert cleaning.loc[cleaning["rows"] == f"model: {name}", "removed"].item() == trimmed_count
        assert (
            f"{trimmed_count:,} were trimmed by residual" in parse_report(directory).find(id="methods").text
        )


def test_the_draft_of_linger_files_states_the_accuracy_limit_and_the_remaining_readers(cli, data, tmp_path):
    (tmp_path / "settings.toml").write_text("[cleaning]\nmin_accuracy = 0.75\n", encoding="utf-8")
    source, directory = data / "self-paced" / "linger-hindi", tmp_path / "out"
    cli("analyze-files", source, "--settings", tmp_path / "settings.toml", "--out", directory)
    text = parse_report(directory).find(id="methods").text
    assert "After exclusions, the figure was 88.1% (19 participants)" in text
    assert "if under 75% of its answers were right" in text
