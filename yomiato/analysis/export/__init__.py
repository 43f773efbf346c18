"""Export a study's raw data as a BIDS dataset."""

from pathlib import Path

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.output_directory import (
    INCOMPLETE_NAME,
    MANIFEST_NAME,
    WORK_SUFFIX,
    list_files,
    list_unedited_outputs,
    read_manifest,
)
from yomiato.core.paths import require_empty_directory
from yomiato.study.study import Study


def export_study(
    study: Study, output_directory: PathLike, *, mask_text: bool = False, keep_excluded: bool = False
) -> list[Problem]:
    """Write the study's sessions as a BIDS dataset.

    It holds only the participants who are not excluded and whose consent is recorded. Simulated ones need no consent.

    Parameters
    ----------
    study
        The study to export.
    output_directory
        A new or empty directory, or one that holds only an earlier, unedited export.
    mask_text
        Whether to withhold the texts, the questions, and every label that quotes them.
    keep_excluded
        Whether to export the excluded participants too, marked as such, if their consent is recorded.

    Returns
    -------
    list of Problem
        Warnings, and an error for each recording that was omitted.

    Raises
    ------
    YomiatoError
        If `output_directory` has other files, is inside the study's data or cannot be written, if the study's data
        fails verification, or if no participant can be exported.
    """
    _validate_output_directory(study, Path(output_directory))
    # Importing the analysis takes seconds, so the directory is validated first.
    from yomiato.analysis.export.dataset import write_dataset

    return write_dataset(study, Path(output_directory), mask_text, keep_excluded)


def _validate_output_directory(study: Study, output_directory: Path) -> None:
    if not _holds_only_export_files(output_directory):
        require_empty_directory(output_directory)
    for directory in (
        study.data_directory,
        study.builds_directory,
        study.edits_directory,
        study.private_directory,
    ):
        if output_directory.resolve().is_relative_to(directory.resolve()):
            message = f"is inside the study's {directory.name} directory. Choose a directory outside it."
            raise YomiatoError(message, "output-inside-study", Location(output_directory))


def _holds_only_export_files(directory: Path) -> bool:
    """Return whether every file in `directory` is as an export, finished or not, left it."""
    manifest = read_manifest(directory)
    if manifest is None and not any((directory / name).exists() for name in (INCOMPLETE_NAME, WORK_SUFFIX)):
        return False
    export_files = {*list_unedited_outputs(directory), MANIFEST_NAME, INCOMPLETE_NAME}
    return (manifest is None or "dataset_description.json" in manifest) and all(
        name in export_files or name.startswith(f"{WORK_SUFFIX}/") for name in list_files(directory)
    )
