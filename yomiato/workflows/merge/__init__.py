"""`yomiato merge`: bring in the participants, builds and edits of another copy of a study."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from yomiato.core.errors import Location, Problem, YomiatoError, raise_errors
from yomiato.core.output_directory import open_work_directory
from yomiato.participants.assessment_record import get_private_directory
from yomiato.stimuli.build import Build, load_build
from yomiato.study.data_verification import verify_data
from yomiato.study.session_record import read_plans
from yomiato.study.study import Study
from yomiato.workflows.merge.edits import apply_edit_merge, compute_edit_merge
from yomiato.workflows.merge.files import Transfer, apply_transfer, list_directory_transfers
from yomiato.workflows.merge.identities import match_participants


@dataclass(frozen=True)
class MergeResult:
    """What a merge added to the study."""

    new_ids: Sequence[str]
    updated_ids: Sequence[str]
    """The participants whom the study already had, and who gained sessions or journal entries."""
    builds: Sequence[str]
    edit_count: int
    problems: Sequence[Problem]


def merge_studies(
    study: Study, other: Study, *, renames: Mapping[str, str] | None = None, same_ids: Collection[str] = ()
) -> MergeResult:
    """Copy into `study` the data that only `other` has. `other` is never changed.

    `renames` gives participants of `other` new ids. `same_ids` names those who were enrolled in both copies
    separately. Every check precedes the first change, and a merge that was killed can be repeated.
    """
    if study.directory.samefile(other.directory):
        message = "this is the study itself. Name the other computer's copy."
        raise YomiatoError(message, "same-study", Location(other.directory))
    with open_work_directory(study.data_directory.resolve()) as work_directory:
        problems = verify_data(other, hash_recordings=True)
        raise_errors([*verify_data(study), *problems])
        target_ids, identity_problems = match_participants(study, other, renames or {}, same_ids)
        builds = {plan.build for plan in read_plans(other) if plan.participant in target_ids}
        new_builds = sorted(name for name in builds if not (study.builds_directory / name).exists())
        transfers = [_create_build_transfer(study, load_build(other, name)) for name in new_builds]
        new_ids: list[str] = []
        updated_ids: list[str] = []
        conflicts: list[Problem] = []
        for source_id, target_id in target_ids.items():
            # The enrolment is in data/, and must arrive first for a repeated merge to recognize the participant.
            roots = [
                (other.data_directory, study.data_directory),
                (get_private_directory(other), get_private_directory(study)),
            ]
            planned_count, is_known = len(transfers), any((root / target_id).exists() for _, root in roots)
            for source, target in roots:
                transfers += list_directory_transfers(
                    source / source_id, target / target_id, target_id, conflicts
                )
            if len(transfers) > planned_count:
                (updated_ids if is_known else new_ids).append(target_id)
        raise_errors(conflicts)
        edit_merge = compute_edit_merge(study, other, target_ids)

        # Edits precede their sessions, so that an unfinished merge never yields gaze without its corrections.
        apply_edit_merge(study, edit_merge)
        for transfer in transfers:
            apply_transfer(transfer, work_directory)
    problems += [*identity_problems, *edit_merge.problems]
    return MergeResult(new_ids, updated_ids, new_builds, edit_merge.added_count, problems)


def _create_build_transfer(study: Study, build: Build) -> Transfer:
    """Return the transfer of `build`. Raise `YomiatoError` if it shares no text with the builds of `study`."""
    texts = {document.text.string for document in build.documents if document.role != "practice"}
    paths = list(study.builds_directory.glob("b*/build.json"))
    own_texts = (
        document.text.string for path in paths for document in load_build(study, path.parent.name).documents
    )
    if paths and texts and texts.isdisjoint(own_texts):
        message = (
            f"has none of the texts of {study.directory}, so this seems to be another study. Nothing was merged. "
            "To merge it even so, first add its rows to the item sheet, and run `yomiato check`."
        )
        raise YomiatoError(message, "unrelated-study", Location(build.directory))
    return Transfer(build.directory, study.builds_directory / build.fingerprint)
