"""Commands that simulate participants and studies."""

import unicodedata
from pathlib import Path
from typing import Any

import click

from yomiato.cli import method_option, program, study_directory_argument
from yomiato.study.paradigms import DEFAULT_METHOD

_STANDARD_DEVIATION = click.FloatRange(min=0)


@program.command("simulate")
@study_directory_argument
@click.option("--participants", "participant_count", type=int, required=True, help="The number to add.")
@method_option(
    "methods",
    multiple=True,
    default=[DEFAULT_METHOD],
    help="Repeat it for participants who read by several methods.",
)
@click.option("--seed", type=int, help="The random seed. Default: the study's.")
@click.option(
    "--format",
    "recording_format",
    type=click.Choice(["asc", "edf"], case_sensitive=False),
    default="asc",
    help="The file format of the recordings.",
)
@click.option(
    "--samples/--no-samples", default=True, help="Whether recordings contain samples as well as events."
)
@click.option("--assess", is_flag=True, help="Also simulate the tasks of `yomiato assess`.")
def simulate_participants_command(
    study_directory: Path,
    participant_count: int,
    methods: tuple[str, ...],
    seed: int | None,
    recording_format: str,
    samples: bool,
    assess: bool,
) -> None:
    """Add simulated participants to a study."""
    from yomiato.simulation.assessments import simulate_assessments
    from yomiato.simulation.sessions import simulate_participants
    from yomiato.study.study import load_study

    study = load_study(study_directory)
    ids = simulate_participants(
        study,
        participant_count,
        list(dict.fromkeys(methods)),
        seed=seed,
        suffix=f".{recording_format}",
        samples=samples,
    )
    if assess:
        simulate_assessments(study, ids, seed=seed)
    click.echo(f"Added {len(ids)} simulated participants, {ids[0]} to {ids[-1]}.")


def _parse_sample_sizes(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> list[int]:
    words = unicodedata.normalize("NFKC", " ".join(values)).replace(",", " ").replace("、", " ").split()
    return [click.INT(word, option, context) for word in words]


@program.command("power")
@study_directory_argument
@click.option(
    "--participants",
    multiple=True,
    callback=_parse_sample_sizes,
    metavar="N,N,...",
    help="The sample sizes. Default: 16,24,32,48, rounded up to whole lists.",
)
@click.option("--model", help="The model's name, or a part of it. Default: the study's first model.")
@click.option("--ms", type=float, help="The effect's size. Default: as in the study's simulation.effects.")
@click.option(
    "--participant-sd-ms",
    type=_STANDARD_DEVIATION,
    help="The effect's SD over participants. Default: half its size.",
)
@click.option(
    "--item-sd-ms", type=_STANDARD_DEVIATION, help="The effect's SD over items. Default: half its size."
)
@click.option(
    "--noise-ms", type=_STANDARD_DEVIATION, default=0, help="The SD of additional noise in each reading time."
)
@click.option(
    "--pilot",
    type=click.Path(exists=True, path_type=Path),
    help="An analyzed study, a directory of results or a table of reading times to take the variances from.",
)
@click.option(
    "--runs",
    type=click.IntRange(min=1),
    help="The number of simulated studies of each size. Default: 200, or fewer for long texts.",
)
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.05,
    help="The significance level.",
)
@click.option("--seed", type=int, help="The random seed. Default: the study's.")
def power_command(study_directory: Path, participants: list[int], **options: Any) -> None:
    """Simulate the planned study many times, and report power by number of participants."""
    from yomiato.study.study import load_study
    from yomiato.workflows.power import power

    result = power(load_study(study_directory), participants, **options)
    for term, rows in result.table.groupby("term", sort=False):
        click.echo(f"{term}\n  participants  power  95% interval  mean estimate  singular  failed")
        for row in rows.itertuples():
            click.echo(
                f"{row.participants:14}{row.power:7.0%}{f'{row.lower:.0%} to {row.upper:.0%}':>14}"
                f"{row.mean_estimate:15.3g}{row.singular:10.0%}{row.failed:8.0%}"
            )
    click.echo("\n  ".join(["\nAssumptions", *result.assumptions]))
