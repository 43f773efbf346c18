"""Load the builds that a study presented, and revise them by the current item sheet."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from yomiato.core.errors import Location, Problem, YomiatoError, raise_errors
from yomiato.stimuli.build import Build, load_build
from yomiato.stimuli.documents import Document, DocumentKey
from yomiato.stimuli.items.sheet import find_item_sheet, read_documents
from yomiato.stimuli.revisions import DocumentRevision, match_documents
from yomiato.study.session_record import SessionRecord
from yomiato.study.study import Study

MAX_LISTED_NAMES = 8


@dataclass(frozen=True)
class RevisedBuild:
    """A presented build with the edits that apply to it."""

    build: Build
    """Its documents have their presented names, by which journals and manual edits refer to them."""
    result_keys: Mapping[DocumentKey, DocumentKey]
    """The item and condition to use in results, by the presented ones."""
    revisions: Sequence[DocumentRevision]
    """The revisions of the documents that were read."""
    is_rename_withheld: bool


def read_current_documents(study: Study) -> list[Document]:
    """Return the item sheet's rows. Raise `YomiatoError` if any is invalid, since its edits would be ignored."""
    documents, problems = read_documents(study)
    first_rows: dict[DocumentKey, Document] = {}
    for document in documents:
        if (first := first_rows.setdefault(document.key, document)) is not document:
            message = f"{document.name} is also in row {first.location.row}. Rename or remove one."
            problems.append(Problem("duplicate-item", document.location, message))
    raise_errors(problems)
    return documents


def load_revised_builds(
    study: Study, sessions: Sequence[SessionRecord], documents: Sequence[Document]
) -> tuple[dict[str, RevisedBuild], list[Problem]]:
    """Return the builds of `sessions` by name, and a warning for each kind of edit that was withheld or renames.

    Raise `YomiatoError` if one text would have two names.
    """
    builds = {
        name: _apply_revisions(study, load_build(study, name), sessions, documents)
        for name in sorted({session.plan.build for session in sessions})
    }
    location = Location(find_item_sheet(study))
    _reject_inconsistent_names(builds.values(), location)
    problems = [
        Problem(code, location, message, "warning")
        for build in builds.values()
        for code, message in _describe_revisions(build)
    ]
    return builds, problems


def _apply_revisions(
    study: Study, build: Build, sessions: Sequence[SessionRecord], documents: Sequence[Document]
) -> RevisedBuild:
    settings = study.settings
    sessions = [session for session in sessions if session.plan.build == build.fingerprint]
    revisions = match_documents(build.documents, documents, settings.analysis.corrected_texts)
    is_withheld = not settings.analysis.follow_renames and _has_reused_name(revisions)
    # Regions that were presented as windows have reading times, so their boundaries cannot change.
    has_region_windows = any(
        session.paradigm.uses_windows and session.screens and session.plan.layer == "region"
        for session in sessions
    )
    updated_documents = tuple(
        revision.update_document(
            settings.layout.spillover,
            update_regions=not has_region_windows,
            keep_values=is_withheld and revision.current.key != revision.presented.key,
        )
        for revision in revisions
    )
    unchanged_keys = {document.key: document.key for document in build.documents}
    read_keys = {session.plan.trials[entry["trial"] - 1] for session in sessions for entry in session.screens}
    return RevisedBuild(
        replace(build, documents=updated_documents),
        unchanged_keys if is_withheld else _map_to_current_keys(revisions, build.fingerprint),
        [revision for revision in revisions if revision.presented.key in read_keys],
        is_withheld,
    )


def _has_reused_name(revisions: Sequence[DocumentRevision]) -> bool:
    """Return whether a text has moved to an item or condition that had other texts.

    That may correct a wrong label, or may be a slip, as in sorting one column. Only the user can tell.
    """
    for field in ("item", "condition"):
        labels = [
            (getattr(revision.presented, field), getattr(revision.current, field)) for revision in revisions
        ]
        old_labels = {old for old, _ in labels} - {""}
        if any(new != old and new in old_labels for old, new in labels):
            return True
    return False


def _map_to_current_keys(
    revisions: Sequence[DocumentRevision], fingerprint: str
) -> dict[DocumentKey, DocumentKey]:
    """Return each document's current name. One with no row follows the others of its item and of its condition."""
    keys = {revision.presented.key: revision.current.key for revision in revisions if revision.kind != "none"}
    new_items, new_conditions = defaultdict(set), defaultdict(set)
    for (old_item, old_condition), (item, condition) in keys.items():
        new_items[old_item].add(item)
        new_conditions[old_condition].add(condition)
    taken_keys, taken_items = set(keys.values()), {new[0] for old, new in keys.items() if new[0] != old[0]}
    for old_item, old_condition in (
        revision.presented.key for revision in revisions if revision.kind == "none"
    ):
        items, conditions = new_items[old_item], new_conditions[old_condition]
        item = min(items) if len(items) == 1 else old_item
        condition = min(conditions) if len(conditions) == 1 else old_condition
        if (item, condition) in taken_keys or (len(items) != 1 and item in taken_items):
            item = f"{old_item}_{fingerprint}"
        keys[old_item, old_condition] = item, condition
        taken_keys.add((item, condition))
    return keys


def _reject_inconsistent_names(builds: Iterable[RevisedBuild], location: Location) -> None:
    result_keys: dict[DocumentKey, DocumentKey] = {}
    for build in builds:
        for revision in build.revisions:
            key = build.result_keys[revision.presented.key]
            if revision.kind != "none" and result_keys.setdefault(revision.current.key, key) != key:
                names = (_format_key(key), _format_key(result_keys[revision.current.key]))
                raise YomiatoError(
                    f"some participants read this row's text as {names[0]} and others as {names[1]}, so a name "
                    "would stand for two things. Give every row the name that is right for its text, then set "
                    "follow_renames = true under [analysis] in study.toml.",
                    "ambiguous-rename",
                    location.narrow(row=revision.current.location.row),
                )


def _describe_revisions(revised: RevisedBuild) -> Iterator[tuple[str, str]]:
    """Yield the code and message of each warning."""
    readers = f"Readers of build {revised.build.fingerprint}"
    correction_hint = "If the edit only corrected a typo, list the row in analysis.corrected_texts."
    revisions = revised.revisions
    if renames := [
        f"{revision.presented.name} is now {revision.current.name}"
        for revision in revisions
        if revision.presented.key != revision.current.key
    ]:
        if revised.is_rename_withheld:
            consequence = (
                "keep the old names, answer keys and columns, because names were exchanged between texts. "
                "If the sheet is right, set analysis.follow_renames = true."
            )
            yield "rename-withheld", f"{_format_names(renames)}. {readers} {consequence}"
        else:
            yield "text-renamed", f"{_format_names(renames)}. {readers} get the new names."
    if names := [revision.presented.name for revision in revisions if revision.kind == "none"]:
        consequence = (
            "keep the answer keys, regions and columns that they had, and get no later column or covariate."
        )
        yield (
            "text-replaced",
            f"no row now has the text that was presented as {_format_names(names)}. "
            f"{readers} {consequence} {correction_hint}",
        )
    if names := [revision.presented.name for revision in revisions if _has_withheld_values(revision)]:
        yield (
            "columns-withheld",
            f"both the columns and the questions or appearance of {_format_names(names)} have changed. "
            f"{readers} keep the columns that they had. {correction_hint}",
        )


def _has_withheld_values(revision: DocumentRevision) -> bool:
    presented, current = revision.presented, revision.current
    return revision.kind == "same-text" and (
        presented.experiment != current.experiment
        or any(current.extras.get(name, value) != value for name, value in presented.extras.items())
    )


def _format_key(key: DocumentKey) -> str:
    return "_".join(filter(None, key))


def _format_names(names: Sequence[str]) -> str:
    remainder = f" and {len(names) - MAX_LISTED_NAMES} more" if len(names) > MAX_LISTED_NAMES else ""
    return ", ".join(names[:MAX_LISTED_NAMES]) + remainder
