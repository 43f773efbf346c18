"""Write the tables that are derived from the private journals."""

import shutil
from pathlib import Path

import pandas as pd

from yomiato.core.errors import Problem
from yomiato.core.output_directory import list_unedited_outputs, replace_outputs
from yomiato.core.tables import write_table
from yomiato.study.study import Study


def write_private_table(study: Study, name: str, table: pd.DataFrame) -> tuple[Path, list[Problem]]:
    """Write private/tables/`name`.csv. Return its path, and a warning for each edited table that was renamed."""
    directory = study.private_directory / "tables"
    with replace_outputs(directory) as staged:
        for other_name in list_unedited_outputs(directory):
            shutil.copy2(directory / other_name, staged.directory)
        write_table(table, staged.directory / f"{name}.csv")
    return directory / f"{name}.csv", staged.problems
