"""Select the participants whose data may be shared."""

from dataclasses import replace

from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.participants.roster import read_roster

CONSENT_HINT = (
    "To record consent that was given on paper, run `yomiato participants consent STUDY` with --sheet FILE, "
    "--all, or --participant ID for each."
)


def select_shareable_sessions(
    study_sessions: StudySessions, keep_excluded: bool
) -> tuple[StudySessions, list[Problem]]:
    """Return only the sessions to export, and warnings that name the participants who are left out."""
    study, location = study_sessions.study, Location(study_sessions.study.data_directory)
    reader_ids = {session.plan.participant for session in study_sessions.sessions if session.screens}
    if not reader_ids:
        message = "no screen has been read yet, so there is nothing to export. Run a session first."
        raise YomiatoError(message, "no-data", location)
    readers = [participant for participant in read_roster(study) if participant.id in reader_ids]
    excluded_ids = [reader.id for reader in readers if reader.excluded and not keep_excluded]
    unconsented_ids = [
        reader.id
        for reader in readers
        if not (reader.consented or reader.simulated or reader.id in excluded_ids)
    ]
    problems = []
    if unconsented_ids:
        message = f"Left out, since no consent is recorded: {', '.join(unconsented_ids)}. {CONSENT_HINT}"
        problems.append(Problem("consent-not-recorded", location, message, "warning"))
    if excluded_ids:
        message = (
            f"Left out as excluded: {', '.join(excluded_ids)}. --keep-excluded exports those who consented."
        )
        problems.append(Problem("excluded-left-out", location, message, "warning"))
    shared_ids = {reader.id for reader in readers} - {*excluded_ids, *unconsented_ids}
    if not shared_ids:
        reasons = " ".join(problem.message for problem in problems)
        raise YomiatoError(f"no participant can be exported. {reasons}", "nobody-to-export", location)
    tables = {
        name: table[table["participant"].isin(shared_ids)]
        for name in ("participants", "screens", "responses")
        for table in [getattr(study_sessions, name)]
    }
    sessions = [
        session
        for session in study_sessions.sessions
        if session.screens and session.plan.participant in shared_ids
    ]
    builds = {session.plan.build for session in sessions}
    shared_builds = {name: build for name, build in study_sessions.builds.items() if name in builds}
    return replace(study_sessions, sessions=sessions, builds=shared_builds, **tables), problems
