"""Create a reading study that ranks summarization methods by the readability of their summaries."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from yomiato.core.errors import Location, Problem, YomiatoError, emit_warning, raise_errors
from yomiato.stimuli.items.markup import escape_markup
from yomiato.stimuli.segmentation.sentences import is_japanese
from yomiato.summaries.scoring.api import score_table
from yomiato.summaries.sheets import read_id_columns, read_input_table
from yomiato.summaries.summarizers.batch import summarize_documents
from yomiato.summaries.summarizers.sources import SourceDocument
from yomiato.workflows.check_study import StudyCheckResult, check_study
from yomiato.workflows.create_study import write_study
from yomiato.workflows.probe_questions import PRACTICE_ITEMS, add_probe_questions

SUMMARY_COLUMNS = ["document", "system", "text", "question", "answer", "location", "is_generated"]
STUDY_TOML_TEMPLATE = """\
# Each reader sees each document once, in one method's summary.
# The score columns of items.xlsx are by {unit}, against the {reference_description}.
version = 1
title = "{title}"
language = "{language}"
seed = {seed}

[analysis]
readability = "condition"
"""
STUDY_TITLES = {"ja": "要約の読みやすさ", "en": "Readability of summaries"}


def collect_summaries(
    sources: Sequence[SourceDocument],
    table_paths: Sequence[Path],
    methods: Sequence[str],
    options: Mapping[str, Any],
    references: Mapping[str, list[str]] | None,
) -> pd.DataFrame:
    """Return the summaries in `table_paths`, then those that `methods` generate, with `SUMMARY_COLUMNS`."""
    frames = list(map(_read_summary_table, table_paths))
    generated_rows = [
        {
            "document": document,
            "system": system,
            "text": str(summary),
            "location": Location(name=f"--method {system}"),
            "is_generated": True,
        }
        for document, system, summary in summarize_documents(sources, methods, options, references)
    ]
    frames.append(pd.DataFrame(generated_rows))
    return pd.concat(
        [frame.reindex(columns=SUMMARY_COLUMNS, fill_value="") for frame in frames], ignore_index=True
    )


def _read_summary_table(path: Path) -> pd.DataFrame:
    """Read summaries. Without a `system` column, the system is the participant, or else the file name."""
    table = read_input_table(path, ["document", "text"], ["system", "participant", "question", "answer"])
    ids = read_id_columns(table, ["document", "system" if "system" in table.rows else "participant"])
    return table.rows.assign(
        document=ids["document"],
        system=ids.get("system", ids.get("participant", path.stem)),
        text=table.rows["text"].str.strip(" \t\n"),
        location=[table.get_location(row) for row in table.rows.index],
        is_generated=False,
    )


def write_summary_study(
    study_directory: Path,
    sources: Sequence[SourceDocument],
    summaries: pd.DataFrame,
    references: Mapping[str, list[str]] | None,
    score_names: Sequence[str],
    unit: str,
    seed: int,
) -> StudyCheckResult:
    """Write and check a study whose items are the documents and whose conditions are the systems.

    `summaries` is from `collect_summaries`. Without `references`, content is scored against the source documents.
    """
    texts = {source.id: str(source.text) for source in sources}
    raise_errors(_find_summary_problems(summaries, texts, references))
    systems = summaries["system"].unique()
    if len(systems) < 2:
        raise YomiatoError(
            f"A ranking requires at least two methods, got {len(systems)}. Add a --method, or a table of --summaries.",
            "too-few-methods",
        )
    index = pd.MultiIndex.from_product([texts, systems], names=["document", "system"])
    rows = summaries.set_index(["document", "system"]).reindex(index).reset_index()
    language = "ja" if rows["text"].map(is_japanese).mean() >= 0.5 else "en"
    if references:
        scores = _score_against_references(rows, references, score_names, unit)
    else:
        scores = score_table(rows["text"], rows["document"].map(texts), score_names, unit)
    rows = add_probe_questions(rows, texts, language, seed)
    items = pd.DataFrame(
        {
            "item": rows["document"],
            "condition": rows["system"],
            "role": "item",
            "text": rows["text"].map(escape_markup),
            **rows[["question", "answer"]],
            **{"score_" + re.sub(r"\W+", "_", name.lower()): scores[name] for name in score_names},
        }
    )
    practice_id = "practice_" if "practice" in texts else "practice"
    practice = pd.DataFrame([{"item": practice_id, "role": "practice", **PRACTICE_ITEMS[language]}])
    study_toml = STUDY_TOML_TEMPLATE.format(
        unit=unit,
        reference_description="references" if references else "whole documents",
        title=STUDY_TITLES[language],
        language=language,
        seed=seed,
    )
    write_study(study_directory, study_toml, pd.concat([practice, items])[items.columns])
    if not references:
        emit_warning(
            "With no references, content is scored against the source documents, which for extracts mostly "
            "measures their length. Give --references for comparable scores."
        )
    return check_study(study_directory)


def _score_against_references(
    rows: pd.DataFrame, references: Mapping[str, list[str]], score_names: Sequence[str], unit: str
) -> pd.DataFrame:
    """Score the summaries. A supplied summary that is also a reference is not scored against itself."""
    reference_texts = pd.Series(
        [
            [
                reference
                for reference in references[document]
                if is_generated or reference.split() != text.split()
            ]
            for document, text, is_generated in rows[["document", "text", "is_generated"]].to_numpy()
        ]
    )
    has_references = reference_texts.map(bool)
    if not has_references.all():
        emit_warning(
            "this summary is its document's only reference, so it has no content scores "
            f"({(~has_references).sum()} such summaries in total). Add other summaries to the references.",
            rows["location"][has_references.idxmin()],
        )
    scores = score_table(rows["text"][has_references], reference_texts[has_references], score_names, unit)
    return scores.reindex(rows.index)


def _find_summary_problems(
    summaries: pd.DataFrame, texts: Mapping[str, str], references: Mapping[str, list[str]] | None
) -> Iterator[Problem]:
    """Require exactly one non-empty summary per document and system, and references for all documents or none."""
    keys: set[tuple[str, str]] = set()
    for document, system, text, location in summaries[["document", "system", "text", "location"]].to_numpy():
        if document not in texts:
            yield Problem(
                "no-document", location, f'"{document}" is not among the documents. Check its name.'
            )
        elif (document, system) in keys:
            message = f'system "{system}" already has a summary of "{document}". Give each writer a separate system.'
            yield Problem("repeated-summary", location, message)
        elif not text.strip():
            yield Problem("empty-summary", location, "the summary is empty. Enter its text.")
        keys.add((document, system))
    systems = summaries["system"].unique()
    for document in texts:
        location = Location(name=f'document "{document}"')
        # A system that was read only on easier documents would rank too high.
        if missing_systems := [system for system in systems if (document, system) not in keys]:
            message = f"no summary by {', '.join(missing_systems)}. Add one, or omit the document."
            yield Problem("missing-summary", location, message)
        if references and document not in references:
            yield Problem("no-reference", location, "not in the references. Add it there.")
