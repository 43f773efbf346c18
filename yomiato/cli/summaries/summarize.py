"""Commands that generate summaries, and create a reading study from them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from yomiato.cli import print_problems
from yomiato.cli.summaries.common import (
    INPUT_FILE,
    INPUT_PATH,
    check_output_paths,
    output_directory_option,
    output_file_option,
    score_names_option,
    summaries_group,
    token_unit_option,
    write_output_table,
)

if TYPE_CHECKING:
    from yomiato.summaries.summarizers.batch import GeneratedSummary

METHODS_HELP = (
    "lexrank, nsga2, tree-knapsack, any-root-knapsack, knapsack, nested-knapsack, compressive, reader, "
    "oracle, tree-oracle, lead or random. Repeat for more."
)


def _add_document_parameters(command: Callable) -> Callable:
    for decorator in [
        click.option("--mmr", type=float, help="For lexrank: the penalty for redundancy, such as 0.5."),
        click.option("--max-words", type=click.IntRange(1), help="The budget, in words."),
        click.option("--max-chars", type=click.IntRange(1), help="The budget, in characters."),
        click.argument("document_paths", metavar="DOCUMENTS...", nargs=-1, required=True, type=INPUT_PATH),
    ]:
        command = decorator(command)
    return command


def _add_summarizer_options(command: Callable) -> Callable:
    for decorator in [
        click.option("--seed", type=click.IntRange(0), default=0, help="The random seed."),
        click.option(
            "--references",
            "references_path",
            type=INPUT_FILE,
            help="A table of reference summaries, with the columns document and text.",
        ),
        click.option("--item", help="For reader: the item in --times, if it is not the document's name."),
        click.option("--participant", help="For reader: the participant in --times."),
        click.option(
            "--times", type=INPUT_FILE, help="For reader: a table such as results/eye-bunsetsu.csv."
        ),
        click.option("--query", help="For compressive: the topic of the summary."),
    ]:
        command = decorator(command)
    return command


def _resolve_options(options: dict[str, Any], requires_budget: bool = True) -> dict[str, Any]:
    """Drop unset options, validate the budget, and read the --times table once for all documents."""
    options = {name: value for name, value in options.items() if value is not None}
    if requires_budget and len(options.keys() & {"max_chars", "max_words"}) != 1:
        raise click.UsageError("Give exactly one budget: --max-chars or --max-words.")
    if "times" in options:
        from yomiato.summaries.summarizers.reading_time import read_unit_times

        options["times"] = read_unit_times(options["times"])
    return options


def _emit_summaries(
    summaries: list["GeneratedSummary"], output_path: Path | None, front: bool = False
) -> None:
    """Write `summaries` to `output_path`, or print them. With `front`, include Pareto fronts and objectives."""
    rows: list[dict[str, Any]] = [
        {"document": document, "system": system, "text": str(point), **(point.objectives if front else {})}
        for document, system, summary in summaries
        for point in (summary.front if front and summary.front else [summary])
    ]
    if output_path:
        import pandas as pd

        write_output_table(pd.DataFrame(rows), output_path)
        return
    for row in rows:
        text = row.pop("text")
        fields = (
            f"{name} {value:.3f}" if isinstance(value, float) else str(value) for name, value in row.items()
        )
        click.echo(text if len(rows) == 1 else f"# {', '.join(fields)}\n{text}\n")


@summaries_group.command("summarize")
@_add_document_parameters
@click.option("--method", "methods", multiple=True, default=["lexrank"], help=METHODS_HELP)
@_add_summarizer_options
@click.option("--together", is_flag=True, help="Generate one summary of all the documents.")
@click.option("--front", is_flag=True, help="For nsga2: output the full Pareto front.")
@output_file_option(help="Write a table with the columns document, system and text.")
def summarize_documents_command(
    document_paths: tuple[Path, ...],
    methods: tuple[str, ...],
    references_path: Path | None,
    together: bool,
    front: bool,
    output_path: Path | None,
    **options: Any,
) -> None:
    """Summarize each document by each method.

    DOCUMENTS are text, CoNLL-U, CaboCha, .rsd, .rs3 or .rs4 files, directories of them, tables with the columns
    document and text, or a study.
    """
    from yomiato.summaries.summarizers.batch import summarize_documents
    from yomiato.summaries.summarizers.sources import (
        list_source_files,
        read_references,
        read_source_documents,
    )

    check_output_paths([output_path], [*list_source_files(document_paths), references_path, options["times"]])
    options = _resolve_options(options)
    references = read_references(references_path) if references_path else None
    sources = read_source_documents(document_paths)
    _emit_summaries(
        summarize_documents(sources, methods, options, references, together=together), output_path, front
    )


@summaries_group.command("stream")
@_add_document_parameters
@click.option("--graph-size", type=int, default=500, help="The maximum number of stored sentences.")
@output_file_option(help="Write a table with one row per date.")
def summarize_stream_command(
    document_paths: tuple[Path, ...], graph_size: int, output_path: Path | None, **options: Any
) -> None:
    """Summarize dated documents by LexRank, once after each date.

    DOCUMENTS are a table with the columns document, date and text, or files whose names start with a date.
    """
    from yomiato.summaries.summarizers.batch import summarize_stream
    from yomiato.summaries.summarizers.sources import list_source_files, read_source_documents

    check_output_paths([output_path], list_source_files(document_paths))
    sources = read_source_documents(document_paths)
    _emit_summaries(summarize_stream(sources, graph_size, **_resolve_options(options)), output_path)


@summaries_group.command("study")
@_add_document_parameters
@click.option("--method", "methods", multiple=True, help=METHODS_HELP)
@click.option(
    "--summaries",
    "table_paths",
    multiple=True,
    type=INPUT_FILE,
    help="A table of existing summaries, with the columns document, system and text. Repeat for more.",
)
@_add_summarizer_options
@score_names_option
@token_unit_option
@output_directory_option(required=True, help="The directory of the new study.")
def create_summary_study_command(
    document_paths: tuple[Path, ...],
    methods: tuple[str, ...],
    table_paths: tuple[Path, ...],
    references_path: Path | None,
    score_names: tuple[str, ...],
    unit: str,
    output_directory: Path,
    **options: Any,
) -> None:
    """Create a study in which participants read summaries, with the method as the condition.

    Content is scored against the references or, if there are none, against the documents.
    """
    from yomiato.summaries.summarizers.sources import read_references, read_source_documents
    from yomiato.workflows.summary_study import collect_summaries, write_summary_study

    sources = read_source_documents(document_paths)
    references = read_references(references_path) if references_path else None
    options = _resolve_options(options, requires_budget=bool(methods))
    summaries = collect_summaries(sources, table_paths, methods, options, references)
    result = write_summary_study(
        output_directory, sources, summaries, references, score_names, unit, options["seed"]
    )
    click.echo(
        f"Created {output_directory}. Set the screen in its lab.toml, and review the questions in items.xlsx."
    )
    print_problems(result.problems)
    click.echo(result.summary)
