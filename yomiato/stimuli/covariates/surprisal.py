"""Surprisal and entropy as covariates, as `[analysis]` asks for them."""

from pathlib import Path, PureWindowsPath

import pandas as pd

from yomiato.stimuli.build import Build
from yomiato.stimuli.surprisal.cache import load_scores
from yomiato.stimuli.surprisal.units import SurprisalOptions, get_user_cache_directory, score_spans
from yomiato.stimuli.units import get_body_starts
from yomiato.study.settings.analysis import AnalysisSettings

CACHE_DIRECTORY = ".surprisal"


def get_surprisal_options(settings: AnalysisSettings, study_directory: Path | None) -> SurprisalOptions:
    """Return the options in `settings`. A study keeps its values, so that a copy of it needs no model."""
    return SurprisalOptions(
        str(settings.surprisal),
        study_directory / CACHE_DIRECTORY if study_directory else get_user_cache_directory(),
        settings.surprisal_context,
        settings.surprisal_context_tokens,
        base_directory=study_directory or Path(),
    )


def compute_unit_surprisal(build: Build, units: pd.DataFrame, options: SurprisalOptions) -> pd.DataFrame:
    """Return the `surprisal` and `entropy` of each row of a unit table. A title is context for its body."""
    offsets = units[["start", "end"]].add(get_body_starts(build, units["document"]), axis=0)
    texts = [document.text for document in build.documents]
    return score_spans(texts, units[["document"]].join(offsets), options)[0]


def describe_language_model(options: SurprisalOptions) -> str:
    """Return `NAME@REVISION`, with no local path."""
    revision = load_scores(
        [], options.model, options.context_tokens, options.cache_directory, options.base_directory
    )[1]
    name, path = options.model.partition("@")[0], PureWindowsPath(options.model)
    is_path = len(path.parts) > 2 or bool(path.anchor)
    return f"{path.name if is_path else name}@{revision}"
