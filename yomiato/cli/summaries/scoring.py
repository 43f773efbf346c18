"""Commands that score summaries and measure their variation."""

import os
from pathlib import Path

import click

from yomiato.cli.summaries.common import (
    INPUT_FILE,
    check_output_paths,
    output_directory_option,
    output_file_option,
    print_frame,
    references_argument,
    score_names_option,
    summaries_argument,
    summaries_group,
    token_unit_option,
    write_output_table,
)
from yomiato.core.errors import Location, YomiatoError

texts_argument = click.argument("texts_path", metavar="TEXTS", type=INPUT_FILE)


@summaries_group.command("names")
def list_scores_command() -> None:
    """List the score names. N is an integer."""
    from yomiato.summaries.scoring.registry import SCORE_FUNCTIONS

    click.echo("\n".join(SCORE_FUNCTIONS))


def _read_text_argument(argument: str) -> str:
    from yomiato.core.files import read_text

    # Unlike Path.is_file, os.path.isfile never raises for a string that is too long to be a file name.
    is_path = os.path.isfile(argument) or argument.endswith(".txt")  # noqa: PTH113
    return read_text(argument) if is_path else argument


@summaries_group.command("compare")
@click.argument("candidate")
@click.argument("references", nargs=-1, required=True)
@score_names_option
@token_unit_option
def compare_texts_command(
    candidate: str, references: tuple[str, ...], score_names: tuple[str, ...], unit: str
) -> None:
    """Score one text against one or more references.

    Each argument is a literal text or the path of a text file.
    """
    from yomiato.summaries.scoring.api import score

    candidate_text, *reference_texts = map(_read_text_argument, [candidate, *references])
    name_width = max(map(len, score_names))
    for name in score_names:
        value, precision, recall = score(candidate_text, reference_texts, name, unit)
        components = "" if precision is None else f"  precision {precision:.4f}  recall {recall:.4f}"
        click.echo(f"{name:{name_width}}  {value:.4f}{components}")


@summaries_group.command("score")
@summaries_argument
@references_argument
@score_names_option
@token_unit_option
@click.option("--best", is_flag=True, help="Use only the highest-scoring of several references.")
@click.option(
    "--weights",
    "weights_path",
    type=INPUT_FILE,
    help="Add the geometric mean with these weights, from fit-weights.",
)
@output_file_option(help="Write a table with one row per summary.")
def score_summaries_command(
    summaries_path: Path,
    references_path: Path,
    score_names: tuple[str, ...],
    unit: str,
    best: bool,
    weights_path: Path | None,
    output_path: Path | None,
) -> None:
    """Score summaries against references, and print each system's means.

    Both tables have the columns document and text. SUMMARIES may also have system.
    """
    from yomiato.summaries.scoring.evaluation import read_weights, score_summaries
    from yomiato.summaries.sheets import read_text_table

    check_output_paths([output_path], [summaries_path, references_path, weights_path])
    table = score_summaries(
        read_text_table(summaries_path, ["document"], ["system", "participant"]),
        read_text_table(references_path, ["document"]),
        score_names,
        unit,
        best=best,
        weights=read_weights(weights_path, unit) if weights_path else None,
    )
    columns = list(dict.fromkeys(score_names))
    if weights_path:
        columns.append("composite")
    by_system = table.assign(system=table.get("system", "all")).groupby("system", sort=False)
    print_frame(by_system[columns].mean().assign(summaries=by_system.size(), unit=unit).reset_index())
    write_output_table(table, output_path)


@summaries_group.command("matrix")
@texts_argument
@click.option("--score", "score_name", default="rouge-l", help="A score from `yomiato summaries names`.")
@token_unit_option
@output_file_option(required=True, help="The table to write.")
def score_matrix_command(texts_path: Path, score_name: str, unit: str, output_path: Path) -> None:
    """Score every text (row) against every other (column).

    TEXTS has a column text. Each text is labelled by the column id or, without one, by its row number.
    """
    import pandas as pd

    from yomiato.summaries.scoring.api import score_matrix
    from yomiato.summaries.sheets import read_text_table

    check_output_paths([output_path], [texts_path])
    table = read_text_table(texts_path, [], ["id"])
    ids = table.get("id", table.index.to_series().astype(str))
    # "id" is the header of the first output column.
    if (is_duplicate := ids.duplicated() | (ids == "id")).any():
        row = is_duplicate.idxmax()
        message = f'the id "{ids[row]}" is already in use. Give each text a unique id.'
        raise YomiatoError(message, "duplicate-id", Location(texts_path, row=row))
    scores = pd.DataFrame(score_matrix(table["text"], score_name, unit), list(ids), list(ids))
    write_output_table(scores.reset_index(names="id"), output_path)


@summaries_group.command("fit-weights")
@click.argument("rated_path", metavar="RATED", type=INPUT_FILE)
@references_argument
@score_names_option
@token_unit_option
@output_file_option(help="Write a table of the weights, for score --weights.")
def fit_weights_command(
    rated_path: Path, references_path: Path, score_names: tuple[str, ...], unit: str, output_path: Path | None
) -> None:
    """Fit the weights of a geometric mean of scores to human ratings.

    RATED has the columns document, text and rating (higher is better). REFERENCES has document and text.
    """
    from yomiato.summaries.scoring.composite import fit_weights
    from yomiato.summaries.scoring.evaluation import score_summaries, write_weights
    from yomiato.summaries.sheets import read_text_table

    check_output_paths([output_path], [rated_path, references_path])
    summaries = read_text_table(rated_path, ["document", "rating"], numbers=["rating"])
    table = score_summaries(summaries, read_text_table(references_path, ["document"]), score_names, unit)
    result = fit_weights(table[list(dict.fromkeys(score_names))], table["rating"], table["document"])
    for name, weight in result.weights.items():
        click.echo(f"{name}: {weight:.3f}")
    click.echo(f"r = {result.correlation:.3f}; on held-out documents, r = {result.held_out_correlation:.3f}")
    if output_path:
        write_weights(result.weights, unit, output_path)
        click.echo(f"Wrote {output_path}")


@summaries_group.command("variation")
@texts_argument
@output_directory_option(required=True, help="The directory for the tables and the plot.")
@click.option(
    "--permutations",
    type=click.IntRange(99, 1_000_000),
    default=9999,
    help="The number of permutations per test.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The random seed of the permutation tests.")
@click.option("--plot-all", is_flag=True, help="Plot all 30 scores instead of four.")
def measure_variation_command(
    texts_path: Path, output_directory: Path, permutations: int, seed: int, plot_all: bool
) -> None:
    """Measure how texts vary between participants, and between one participant's rounds.

    TEXTS has the columns task, document, participant, text and, optionally, round.
    """
    from yomiato.core.plotting import save_figure
    from yomiato.summaries.scoring.variation import (
        DEFAULT_PLOT_SCORES,
        TEXT_KEY_COLUMNS,
        VARIATION_SCORES,
        measure_variation,
    )
    from yomiato.summaries.sheets import read_text_table

    means_path, tests_path, pairs_path, plot_path = (
        output_directory / name for name in ["means.csv", "tests.csv", "pairs.csv", "scores.png"]
    )
    check_output_paths([means_path, tests_path, pairs_path], [texts_path])
    variation = measure_variation(read_text_table(texts_path, TEXT_KEY_COLUMNS, ["round"], numbers=["round"]))
    means = variation.table()
    print_frame(means)
    write_output_table(means, means_path)
    write_output_table(variation.tests(permutations, seed), tests_path)
    write_output_table(variation.pairs, pairs_path)
    save_figure(variation.plot(VARIATION_SCORES if plot_all else DEFAULT_PLOT_SCORES), plot_path)
    click.echo(f"Wrote {plot_path}")
