"""Record the consent of many participants at once."""

from yomiato.core.errors import YomiatoError
from yomiato.core.files import PathLike
from yomiato.core.tables import read_table
from yomiato.participants.sheet_import import PARTICIPANT_ALIASES, resolve_participant_ids
from yomiato.study.study import Study

_CONSENT_ALIASES = dict.fromkeys(["consented", "同意"], "consent")


def read_consenting_ids(study: Study, path: PathLike) -> list[str]:
    """Return the ids in the sheet at `path` whose `consent` is yes. A sheet of ids alone lists those who consent."""
    table = read_table(path, ["participant"], ["consent"], PARTICIPANT_ALIASES | _CONSENT_ALIASES)
    ids = resolve_participant_ids(study, table)
    if "consent" in table.rows:
        return ids[table.parse_flags("consent").fillna(False)].tolist()
    if len(table.rows.columns) > 1:
        # Another column may hold refusals, under a name that is not recognized.
        message = 'no column "consent". Add it, with yes or no in each row, or keep only the column of ids.'
        raise YomiatoError(message, "missing-column", table.location)
    return ids.tolist()
