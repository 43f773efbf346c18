"""A study: its directory and its settings."""

from dataclasses import dataclass
from pathlib import Path

from yomiato.core.errors import Location, Problem, ProblemsError, YomiatoError, raise_errors
from yomiato.core.files import PathLike
from yomiato.study.settings.base import Section, read_settings
from yomiato.study.settings.lab import LabSettings
from yomiato.study.settings.study import StudySettings


@dataclass(frozen=True)
class Study:
    """A study directory with its settings.

    Attributes
    ----------
    directory
        The directory that holds ``study.toml``.
    settings
        The contents of ``study.toml``.
    lab
        The contents of ``lab.toml``.
    """

    directory: Path
    settings: StudySettings
    lab: LabSettings

    @property
    def builds_directory(self) -> Path:
        """The stored layouts and images."""
        return self.directory / "builds"

    @property
    def data_directory(self) -> Path:
        """The raw data: journals and recordings."""
        return self.directory / "data"

    @property
    def edits_directory(self) -> Path:
        """The manual edits of fixations."""
        return self.directory / "edits"

    @property
    def private_directory(self) -> Path:
        """Personal data and licensed test items, which are never exported."""
        return self.directory / "private"

    @property
    def results_directory(self) -> Path:
        """The output of `analyze`."""
        return self.directory / "results"

    def resolve_file(self, name: str, location: Location) -> Path:
        """Return the file that the study names at `location`. Studies are shared, so it must be in `directory`."""
        path = self.directory / name.replace("\\", "/")
        if not path.resolve().is_relative_to(self.directory.resolve()):
            message = f"{name} is outside the study directory. Copy it into the directory."
            raise YomiatoError(message, "file-outside-study", location)
        if not path.is_file():
            raise YomiatoError(f"there is no file {path}. Check its name.", "missing-file", location)
        return path


def load_study(directory: PathLike) -> Study:
    """Load a study's settings.

    Parameters
    ----------
    directory
        The directory that holds ``study.toml``. Without a ``lab.toml``, the lab has the default settings.

    Returns
    -------
    Study

    Raises
    ------
    YomiatoError
        If ``study.toml`` is missing, or any setting is invalid.
    """
    study, problems = read_study(directory)
    raise_errors(problems)
    return study


def read_study(directory: PathLike) -> tuple[Study, list[Problem]]:
    """Return the study and its settings' problems. Defaults replace an invalid file, so that a check can continue."""
    directory = Path(directory)
    if directory.name == "study.toml":
        directory = directory.parent
    if not (directory / "study.toml").is_file():
        message = "no study.toml here. Name a study directory, or create one with `yomiato new`."
        raise YomiatoError(message, "not-a-study", Location(directory))
    problems: list[Problem] = []

    def read_or_default[S: Section](path: Path, model: type[S]) -> S:
        try:
            return read_settings(path, model) if path.exists() else model()
        except ProblemsError as error:
            problems.extend(error.problems)
            return model()

    settings = read_or_default(directory / "study.toml", StudySettings)
    lab = read_or_default(directory / "lab.toml", LabSettings)
    return Study(directory, settings, lab), problems
