"""Commands for annotating information status and summary errors."""

from pathlib import Path

import click

from yomiato.cli.summaries.common import (
    INPUT_FILE,
    INPUT_PATH,
    check_output_paths,
    output_directory_option,
    output_file_option,
    print_frame,
    references_argument,
    summaries_argument,
    summaries_group,
    write_output_table,
)

items_argument = click.argument("items_path", metavar="ITEMS", type=INPUT_PATH)
sheets_argument = click.argument("sheet_paths", metavar="SHEETS...", nargs=-1, required=True, type=INPUT_FILE)
scheme_option = click.option(
    "--scheme",
    type=click.Choice(["nishikawa", "takamura", "morita"], case_sensitive=False),
    default="nishikawa",
    help="The error scheme. Use the same one for sheet and tally.",
)


@summaries_group.group("status")
def status_group() -> None:
    """Annotate information status: given, accessible or new."""


@status_group.command("sheet")
@items_argument
@click.option(
    "--unit",
    type=click.Choice(["bunsetsu", "luw", "region"]),
    default="bunsetsu",
    help="The unit to annotate.",
)
@output_file_option(required=True, multiple=True, help="The sheet to write. Repeat for each annotator.")
def write_status_sheet_command(items_path: Path, unit: str, output_path: tuple[Path, ...]) -> None:
    """Write blank sheets for annotators.

    ITEMS is a study directory, or a table with the columns item, text and, optionally, condition.
    """
    from yomiato.summaries.annotation.status_sheets import read_items, write_status_sheet

    items = read_items(items_path)
    for path in output_path:
        write_status_sheet(items, path, unit)
        click.echo(f"Wrote {path}")


@status_group.command("check")
@items_argument
@sheets_argument
def check_status_command(items_path: Path, sheet_paths: tuple[Path, ...]) -> None:
    """List every error in completed sheets."""
    from yomiato.summaries.annotation.status_sheets import read_items, read_status

    tags = read_status(sheet_paths, read_items(items_path))
    for annotator, count in tags["annotator"].value_counts(sort=False).items():
        click.echo(f"{annotator}: {count} tags, no errors.")


@status_group.command("agreement")
@sheets_argument
@output_directory_option(help="The directory for the kappas and the confusion tables.")
def measure_agreement_command(sheet_paths: tuple[Path, ...], output_directory: Path | None) -> None:
    """Print Cohen's and Fleiss' kappa for fine and coarse tags, and the confusion tables."""
    from yomiato.summaries.annotation.agreement import measure_agreement
    from yomiato.summaries.annotation.status_sheets import read_status

    kappas_path, confusions_path = (
        output_directory / name if output_directory else None for name in ["kappas.csv", "confusions.csv"]
    )
    check_output_paths([kappas_path, confusions_path], sheet_paths)
    agreement = measure_agreement(read_status(sheet_paths))
    for (level, first, second), table in agreement.confusions.items():
        click.echo(f"{level.capitalize()} tags of {first} (rows) and {second} (columns)")
        print_frame(table.rename_axis(index=None, columns=None), index=True)
        click.echo()
    print_frame(agreement.kappas)
    write_output_table(agreement.kappas, kappas_path)
    write_output_table(agreement.stack_confusions(), confusions_path)


@status_group.command("agreed")
@items_argument
@sheets_argument
@output_file_option(required=True, help="The table to write, such as STUDY/covariates/status.csv.")
def write_agreed_status_command(items_path: Path, sheet_paths: tuple[Path, ...], output_path: Path) -> None:
    """Write the majority tags as a covariate table for a study."""
    from yomiato.summaries.annotation.information_status import agreed_status
    from yomiato.summaries.annotation.status_sheets import SPAN_KEY_COLUMNS, read_items, read_status
    from yomiato.summaries.annotation.tags import NO_TARGET

    check_output_paths([output_path], [items_path, *sheet_paths])
    items = read_items(items_path)
    tags = read_status(sheet_paths, items)
    table = agreed_status(tags)
    # The phrase texts let the study detect a later edit to an item.
    spans = table[SPAN_KEY_COLUMNS].itertuples(index=False)
    table["text"] = [items[item, condition].string[start:end] for item, condition, start, end in spans]
    tagged_count = len(tags.loc[tags["tag"] != NO_TARGET, SPAN_KEY_COLUMNS].drop_duplicates())
    click.echo(f"{len(table)} of {tagged_count} tagged phrases have a majority for a coarse tag.")
    write_output_table(
        table if (table["condition"] != "").any() else table.drop(columns="condition"), output_path
    )


@status_group.command("kept")
@items_argument
@sheets_argument
@click.option(
    "--summaries",
    "summaries_path",
    type=INPUT_FILE,
    required=True,
    help="A table with the columns item, text and, optionally, condition and system.",
)
@output_file_option(help="Write the counts as a table.")
def count_retained_phrases_command(
    items_path: Path, sheet_paths: tuple[Path, ...], summaries_path: Path, output_path: Path | None
) -> None:
    """Count the phrases of each status that summaries retain."""
    from yomiato.summaries.annotation.information_status import agreed_status, count_retained_phrases
    from yomiato.summaries.annotation.status_sheets import read_items, read_status
    from yomiato.summaries.sheets import read_text_table

    check_output_paths([output_path], [items_path, *sheet_paths, summaries_path])
    items, summaries = (
        read_items(items_path),
        read_text_table(summaries_path, ["item"], ["condition", "system"]),
    )
    table = count_retained_phrases(items, agreed_status(read_status(sheet_paths, items)), summaries)
    print_frame(table)
    write_output_table(table, output_path)


@summaries_group.group("errors")
def errors_group() -> None:
    """Annotate and count the errors in a system's summaries."""


@errors_group.command("sheet")
@summaries_argument
@scheme_option
@output_file_option(required=True, help="The sheet to write.")
def write_error_sheet_command(summaries_path: Path, scheme: str, output_path: Path) -> None:
    """Write a blank sheet for tagging errors.

    SUMMARIES has the columns document, text and, optionally, system.
    """
    from yomiato.summaries.annotation.error_analysis import write_error_sheet
    from yomiato.summaries.sheets import read_text_table

    write_error_sheet(read_text_table(summaries_path, ["document"], ["system"]), output_path, scheme)
    click.echo(f"Wrote {output_path}")


@errors_group.command("tally")
@sheets_argument
@scheme_option
@output_file_option(help="Write the counts as a table.")
def tally_errors_command(sheet_paths: tuple[Path, ...], scheme: str, output_path: Path | None) -> None:
    """Count each system's errors in completed sheets."""
    from yomiato.summaries.annotation.error_analysis import get_scheme_columns, tally_errors

    check_output_paths([output_path], sheet_paths)
    table = tally_errors(sheet_paths, scheme)
    pivot_column, *index_columns = get_scheme_columns(scheme)
    print_frame(
        table.pivot_table("count", ["system", *index_columns], pivot_column, "sum", sort=False), index=True
    )
    write_output_table(table, output_path)


@errors_group.command("align")
@click.argument("sources_path", metavar="SOURCES", type=INPUT_FILE)
@references_argument
@summaries_argument
@output_directory_option(required=True, help="The directory for the HTML page and the table.")
def align_summaries_command(
    sources_path: Path, references_path: Path, summaries_path: Path, output_directory: Path
) -> None:
    """Show the source sentences that summaries omit, with sentence precision and recall.

    The three tables have the columns document and text. SUMMARIES may also have system.
    """
    import pandas as pd

    from yomiato.core.files import write_text
    from yomiato.summaries.annotation.alignment_page import render_alignment_page
    from yomiato.summaries.annotation.error_analysis import compare_summaries
    from yomiato.summaries.sheets import read_text_table

    page_path, table_path = output_directory / "alignment.html", output_directory / "alignment.csv"
    check_output_paths([page_path, table_path], [sources_path, references_path, summaries_path])
    comparisons = compare_summaries(
        read_text_table(sources_path, ["document"]),
        read_text_table(references_path, ["document"]),
        read_text_table(summaries_path, ["document"], ["system"]),
    )
    table = pd.DataFrame([comparison.to_row() for comparison in comparisons])
    document_means = table.groupby(["system", "document"], sort=False)[["precision", "recall"]].mean()
    print_frame(document_means.groupby("system", sort=False).mean().reset_index())
    write_output_table(table, table_path)
    write_text(page_path, render_alignment_page(comparisons))
    click.echo(f"Wrote {page_path}")
