"""Decide which participants of two copies of a study are the same person."""

from collections.abc import Collection, Mapping

from yomiato.core.errors import Location, Problem, YomiatoError, raise_errors
from yomiato.participants.assessment_record import list_private_ids
from yomiato.participants.erasure_log import hash_enrolments, read_erased_hashes
from yomiato.participants.roster import (
    build_unknown_participant_error,
    normalize_participant_id,
    parse_participant_id,
    read_enrolment_keys,
    read_roster,
)
from yomiato.study.data_verification import is_random_key
from yomiato.study.study import Study


def match_participants(
    study: Study, other: Study, renames: Mapping[str, str], same_ids: Collection[str]
) -> tuple[dict[str, str], list[Problem]]:
    """Return the id in `study` for each participant of `other` who is to be merged, and warnings.

    Raise `YomiatoError` if an id would stand for two people.
    """
    _reject_mixed_kinds(study, other)
    own_keys, other_keys = _read_keys_by_id(study), _read_keys_by_id(other)
    renames = {parse_participant_id(old): parse_participant_id(new) for old, new in renames.items()}
    same_ids = set(map(parse_participant_id, same_ids))
    for participant_id in sorted({*renames, *same_ids} - {*other_keys}):
        raise build_unknown_participant_error(other, participant_id, other_keys)
    # A random key finds a participant whom an earlier merge renamed.
    ids_by_key = {key: name for name, keys in own_keys.items() for key in keys if is_random_key(key)}
    used_ids = {normalize_participant_id(name): name for name in own_keys}
    erased_here, erased_there = read_erased_hashes(study), read_erased_hashes(other)
    target_ids: dict[str, str] = {}
    problems = [
        _warn_of_erasure(name, study, other)
        for name, keys in own_keys.items()
        if hash_enrolments(name, keys) & erased_there
    ]
    for source_id, keys in other_keys.items():
        known_id = next((ids_by_key[key] for key in sorted(keys) if key in ids_by_key), None)
        target_id = known_id or renames.get(source_id, source_id)
        if hash_enrolments(target_id, keys) & erased_here:
            problems.append(_warn_of_erasure(source_id, other, study))
            continue
        rival_id = used_ids.get(normalize_participant_id(target_id))
        is_same_participant = (
            rival_id == target_id
            and target_id not in target_ids.values()
            and (source_id in same_ids or keys & own_keys[target_id] or not (keys or own_keys[target_id]))
        )
        if rival_id and not is_same_participant:
            message = (
                f"{target_id} collides with {rival_id} in {study.directory}, who was enrolled separately. Nothing was "
                f"merged. For two people, add --rename {source_id} NEW_ID. For one person, add --same {source_id}"
                f"{'' if rival_id == target_id else f' --rename {source_id} {rival_id}'}."
            )
            problems.append(Problem("id-collision", Location(other.data_directory / source_id), message))
        used_ids.setdefault(normalize_participant_id(target_id), target_id)
        target_ids[source_id] = target_id
    raise_errors(problems)
    return target_ids, problems


def _read_keys_by_id(study: Study) -> dict[str, set[str]]:
    """Return each participant's enrolment keys. An imported writer who is not on the roster has none."""
    participant_ids = {*(participant.id for participant in read_roster(study)), *list_private_ids(study)}
    return {name: read_enrolment_keys(study, name) for name in sorted(participant_ids)}


def _reject_mixed_kinds(study: Study, other: Study) -> None:
    if len({participant.simulated for copy in (study, other) for participant in read_roster(copy)}) > 1:
        message = "one study has simulated participants and the other real ones, which are never pooled."
        raise YomiatoError(message, "simulated-and-real", Location(other.data_directory))


def _warn_of_erasure(participant_id: str, holder: Study, eraser: Study) -> Problem:
    message = (
        f"this participant was erased from {eraser.directory}, and is not merged. "
        "Erase them here too, with `yomiato participants erase`."
    )
    return Problem("erased-participant", Location(holder.data_directory / participant_id), message, "warning")
