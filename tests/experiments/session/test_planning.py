from collections import Counter
from dataclasses import asdict

import pandas as pd
import pytest

from tests.support.study_factory import write_test_study
from yomiato import YomiatoError
from yomiato.core.errors import YomiatoWarning
from yomiato.core.journal import open_journal
from yomiato.experiments.design.validation import prepare_build
from yomiato.experiments.session.planning import assign_list, create_plan, sort_methods
from yomiato.participants.roster import enrol_participant
from yomiato.participants.variables import store_participant_variables
from yomiato.study.session_record import get_journal_path
from yomiato.workflows.check_study import check_study

ITEMS = "item,condition,text\n" + "".join(
    f"{item},{name},Go {item}.\n" for item in range(8) for name in "abcd"
)


class Lab:
    def __init__(self, directory, order="", lab=""):
        self.study = write_test_study(directory, ITEMS, f"[order]\n{order}", lab)
        self.build = prepare_build(self.study)

    def start_session(self, participant_id, method="eye", list_number=None, **variables):
        participant = enrol_participant(self.study, participant_id)
        store_participant_variables(self.study, participant, variables)
        plan = create_plan(self.study, self.build, participant, method, list_number)
        with open_journal(get_journal_path(self.study, participant_id, method), sync=False) as journal:
            journal.append("plan", **asdict(plan))
        return plan


def test_requested_list_is_used_kept_and_counted(tmp_path):
    lab = Lab(tmp_path)
    assert lab.start_session("p1", list_number=2).list == lab.start_session("p1", "self-paced").list == 2
    assert [lab.start_session(name).list for name in ("p2", "p3")] == [1, 3]
    for number, message in [(5, "from 1 to 4"), (0, "from 1 to 4"), (3, "already has list 2")]:
        with pytest.raises(YomiatoError, match=f"--list: .*{message}"):
            assign_list(lab.study, lab.build, "p1", "eye", number)


@pytest.mark.parametrize("is_fixed", [True, False])
def test_fixed_per_list_gives_the_previewed_order_to_every_participant(tmp_path, is_fixed):
    lab = Lab(tmp_path, f"fixed_per_list = '{is_fixed}'")
    first, second = (lab.start_session(name, list_number=3).trials for name in ("p1", "p2"))
    assert (first == second) == is_fixed
    check_study(tmp_path)
    rows = pd.read_csv(tmp_path / "preview" / "lists.csv", dtype=str).query("list == '3'")
    assert list(zip(rows["item"], rows["condition"], strict=True)) == (first if is_fixed else sorted(first))
    assert rows["trial"].notna().all() == is_fixed


def test_method_order_is_assigned_and_enforced(tmp_path):
    lab = Lab(tmp_path, "method_order = 'counterbalanced'")
    cells = set()
    for name in (f"p{number}" for number in range(8)):
        first, second = sort_methods(lab.study, lab.build, name, ["eye", "self-paced"])
        with pytest.raises(YomiatoError, match=f"Run {first} first"):
            assign_list(lab.study, lab.build, name, second)
        plan = lab.start_session(name, first)
        assert assign_list(lab.study, lab.build, name, second) == plan.list
        cells.add((first, frozenset(plan.trials)))
    assert len(cells) == 8
    with pytest.warns(YomiatoWarning, match="eye precedes self-paced"):
        assert assign_list(lab.study, lab.build, "p9", "self-paced", 1) == 1


def test_split_methods_refuses_a_method_that_has_no_texts(tmp_path):
    lab = Lab(tmp_path, "split_methods = true\nmethods = 'Self Paced'")
    with pytest.raises(YomiatoError, match=r"order\.methods"):
        assign_list(lab.study, lab.build, "p1", "eye")
    with pytest.raises(YomiatoError, match=r"order\.methods"):
        Lab(tmp_path, "methods = ['eye', 'eyes']")


def test_lists_are_balanced_within_groups_and_overall(tmp_path):
    lab = Lab(tmp_path, "balance_by = 'group'")
    lists = [(group, lab.start_session(f"p{n}", group=group).list) for n, group in enumerate("xyxyxyxy")]
    assert len(set(lists)) == 8
    assert [number for _, number in lists[:4]] == [1, 2, 3, 4]
    with pytest.raises(YomiatoError, match='no value of "group"'):
        assign_list(lab.study, lab.build, "p9", "eye")


def test_two_unmerged_booths_stay_balanced(tmp_path):
    labs = [Lab(tmp_path / str(booth), lab=f"booth = {booth}") for booth in (1, 2)]
    counts = Counter(dict.fromkeys(range(1, 5), 0))
    for number, index in enumerate([0, 1, 1, 0, 0, 0, 1, 0, 0, 1, 1, 1]):
        counts[labs[index].start_session(f"p{number}").list] += 1
        assert max(counts.values()) - min(counts.values()) <= 1
