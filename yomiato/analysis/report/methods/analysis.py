"""The Analysis paragraph of the methods draft: preprocessing, cleaning rules, exclusions and residuals."""

from collections.abc import Iterator
from importlib.metadata import version
from pathlib import PureWindowsPath

from yomiato import __version__
from yomiato.analysis.models.result_tables import MODEL_ROWS_PREFIX
from yomiato.analysis.report.accuracy import compute_participant_accuracy
from yomiato.analysis.report.labels import get_participation_phrase
from yomiato.analysis.report.paradigms import load_paradigm_report
from yomiato.analysis.report.quality import get_reason_label, summarize_exclusions
from yomiato.analysis.report.text import Message, Text, find_message
from yomiato.analysis.results.store import ResultStore
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.study.settings.analysis import AnalysisSettings
from yomiato.study.settings.cleaning import CleaningSettings
from yomiato.study.settings.study import StudySettings

# In the format of `ParadigmReport.CLEANING_RULES`.
ACCURACY_RULES = ("min_accuracy", "min_item_accuracy", "exclude_wrong_answers")


def describe_analysis(
    store: ResultStore, settings: StudySettings | None, study_sessions: StudySessions | None
) -> Iterator[Text]:
    """Yield sentences on the analysis. Without `settings`, only the exclusions are described."""
    if settings:
        reports = map(load_paradigm_report, store.time_tables)
        yield from dict.fromkeys(
            sentence for report in reports for sentence in report.describe_preprocessing(store, settings)
        )
        yield from _describe_cleaning_rules(store, settings.cleaning, study_sessions)
    yield from _describe_exclusions(store)
    if settings:
        # Frequencies are joined only to a study's units.
        if study_sessions and settings.analysis.frequency:
            yield _describe_frequencies(settings.analysis.frequency)
        has_surprisal = any("surprisal" in store.get_columns(table) for table in store.time_tables.values())
        if settings.analysis.surprisal and has_surprisal:
            yield _describe_surprisal(settings.analysis, study_sessions)
        yield from _describe_residuals(store, settings.analysis)
    yield Message("analysis.software", version=__version__)


def _describe_cleaning_rules(
    store: ResultStore, settings: CleaningSettings, study_sessions: StudySessions | None
) -> Iterator[Text]:
    """Describe the rules that were set and had data to apply to."""
    names = list(ACCURACY_RULES)
    blink_regions = list(settings.blink_regions)
    if study_sessions:
        if not any(session.answers for session in study_sessions.sessions):
            names.clear()
        regions = {
            span.label
            for build in study_sessions.builds.values()
            for document in build.documents
            for span in document.text.layers.get("region", ())
        }
        blink_regions = [name for name in blink_regions if name in regions]
    names += [name for method in store.time_tables for name in load_paradigm_report(method).CLEANING_RULES]
    values = settings.model_dump(exclude_defaults=True) | {
        "blinks": find_message(f"blinks.{settings.blinks}", default="") or None,
        "blink_regions": blink_regions or None,
    }
    rules = [
        Message(
            f"rule.{name}",
            value=value,
            percent=100 * value if isinstance(value, float) else None,
            settings=settings,
        )
        for name in dict.fromkeys(names)
        if (value := values.get(name)) is not None
    ]
    if settings.trim_sd:
        groups = [Message(f"trim_within.{name}") for name in settings.trim_within]
        time = Message("analysis.log_time" if settings.trim_log else "analysis.time")
        rules.append(Message("rule.trim_sd", value=settings.trim_sd, time=time, groups=groups))
    yield from rules
    if not rules and not settings.exclude_implausible:
        yield Message("rule.none")


def _describe_exclusions(store: ResultStore) -> Iterator[Text]:
    accuracy_before, accuracy_after = compute_participant_accuracy(store)
    if len(accuracy_before):
        yield Message("analysis.accuracy_before", accuracy=accuracy_before.mean())
    if len(accuracy_after) and not accuracy_after.equals(accuracy_before):
        yield Message("analysis.accuracy_after", accuracy=accuracy_after.mean(), count=len(accuracy_after))
    for row in summarize_exclusions(store).to_dict("records"):
        if row["removed"] and not row["rows"].startswith(
            MODEL_ROWS_PREFIX
        ):  # A model's rows have their own sentence.
            excluded = Message("analysis.excluded_because", reason=get_reason_label(row["reason"]))
            yield Message(
                "analysis.exclusion",
                phrase=get_participation_phrase(row["method"]),
                count=row["removed"],
                total=row["of"],
                rows=find_message(f"rows.{row['rows']}", default=row["rows"]),
                share=row["share"],
                outcome=find_message(f"exclusion.{row['reason']}", default=excluded),
            )


def _describe_frequencies(source: str) -> Message:
    if source.partition(":")[0] == "wordfreq":
        return Message("analysis.frequencies", source=f"wordfreq {version('wordfreq')}")
    return Message(
        "analysis.frequencies", source=Message("analysis.frequency_table", name=PureWindowsPath(source).name)
    )


def _describe_surprisal(settings: AnalysisSettings, study_sessions: StudySessions | None) -> Message:
    from yomiato.stimuli.covariates.surprisal import describe_language_model, get_surprisal_options

    options = get_surprisal_options(settings, study_sessions.study.directory if study_sessions else None)
    return Message(
        "analysis.surprisal",
        model=describe_language_model(options),
        context=Message(f"surprisal_context.{settings.surprisal_context}"),
        tokens=settings.surprisal_context_tokens,
    )


def _describe_residuals(store: ResultStore, settings: AnalysisSettings) -> Iterator[Text]:
    yield Message(
        f"analysis.residuals_{settings.residual_convention}",
        response=Message("analysis.log_time" if settings.residual_log else "analysis.time"),
        predictors=[Message("analysis.length"), *settings.residual_covariates],
    )
    if any(f"{method}-region" in store for method in store.time_tables):
        yield Message(
            "analysis.region_log_residuals" if settings.residual_log else "analysis.region_residuals"
        )
