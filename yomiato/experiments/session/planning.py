"""Assign a list, an order of methods and a trial order to a new session."""

from collections import Counter
from collections.abc import Sequence

from yomiato.core.errors import Location, YomiatoError, emit_warning
from yomiato.experiments.design.counterbalancing import (
    get_original_item_order,
    order_trials,
    select_documents,
    sort_by_block,
)
from yomiato.experiments.design.list_factors import ListFactors
from yomiato.participants.roster import Participant, read_participant
from yomiato.participants.variables import read_participant_variables
from yomiato.stimuli.build import Build, load_build
from yomiato.stimuli.documents import Document
from yomiato.study.paradigms import MethodName
from yomiato.study.session_record import SessionPlan, read_plans
from yomiato.study.study import Study


def create_plan(
    study: Study, build: Build, participant: Participant, method: MethodName, list_number: int | None = None
) -> SessionPlan:
    """Return the plan of a new session, given the sessions that the study already has and any chosen list."""
    return SessionPlanner(study, build).create_plan(participant, method, list_number)


def assign_list(
    study: Study,
    build: Build,
    participant_id: str,
    method: MethodName,
    list_number: int | None = None,
    *,
    simulated: bool = False,
) -> int:
    """Return the list that `create_plan` would assign, or raise its `YomiatoError`. Write nothing."""
    return SessionPlanner(study, build).assign_list(participant_id, method, list_number, simulated)


def sort_methods(
    study: Study, build: Build, participant_id: str, methods: Sequence[MethodName], *, simulated: bool = False
) -> list[MethodName]:
    """Return `methods` in the order that the participant's list assigns, followed by any that it does not order."""
    order = study.settings.order
    if order.method_order == "any":
        return list(methods)
    planner = SessionPlanner(study, build)
    list_number = planner.choose_list(participant_id, order.methods[0], simulated)
    assigned = [
        method for method in planner.factors.get_levels(list_number).method_order if method in methods
    ]
    return list(dict.fromkeys([*assigned, *methods]))


class SessionPlanner:
    """The lists of a study's current build, and the sessions that already use them."""

    def __init__(self, study: Study, build: Build) -> None:
        self._study, self._build, self._order = study, build, study.settings.order
        self._plans = read_plans(study)
        earlier_builds = [
            build if fingerprint == build.fingerprint else load_build(study, fingerprint)
            for fingerprint in dict.fromkeys(plan.build for plan in self._plans)
        ]
        self._documents = get_original_item_order(version.documents for version in [*earlier_builds, build])
        self.factors = ListFactors(self._documents, self._order)
        self.list_numbers = range(1, self.factors.list_count + 1)

    def create_plan(
        self, participant: Participant, method: MethodName, list_number: int | None
    ) -> SessionPlan:
        """Return the plan of a new session. Later assignments of this planner count it."""
        list_number = self.assign_list(participant.id, method, list_number, participant.simulated)
        plan = SessionPlan(
            participant=participant.id,
            method=method,
            simulated=participant.simulated,
            build=self._build.fingerprint,
            list=list_number,
            layer=self._study.settings.self_paced.layer,
            trials=[document.key for document in self.order_trials(list_number, method, participant.id)],
        )
        self._plans.append(plan)
        return plan

    def select_documents(self, list_number: int, method: MethodName) -> list[Document]:
        """Return the build's documents in one list, sorted by block and then as in the sheet."""
        keys = {
            document.key for document in select_documents(self._documents, self._order, list_number, method)
        }
        documents = [document for document in self._build.documents if document.key in keys]
        return sort_by_block(documents, self.factors.get_levels(list_number).block_order)

    def order_trials(self, list_number: int, method: MethodName, participant_id: str) -> list[Document]:
        """Return a session's trials. With `order.fixed_per_list`, they do not depend on `participant_id`."""
        source = f"list {list_number}" if self._order.fixed_per_list else f"{participant_id} {method}"
        seed = f"{self._study.settings.seed} {source}"
        return order_trials(self.select_documents(list_number, method), self._order, seed)

    def assign_list(
        self, participant_id: str, method: MethodName, requested_list: int | None, simulated: bool
    ) -> int:
        """Return `requested_list` or else the result of `choose_list`, if `method` can be run now with that list."""
        self.factors.get_session_index(method)
        if requested_list is None:
            list_number = self.choose_list(participant_id, method, simulated)
        else:
            list_number = self._validate_requested_list(participant_id, requested_list)
        method_order = self.factors.get_levels(list_number).method_order
        begun_methods = {plan.method for plan in self._plans if plan.participant == participant_id}
        if method in method_order and method not in begun_methods:
            next_method = next(name for name in method_order if name not in begun_methods)
            if next_method != method:
                message = (
                    f"{participant_id} has list {list_number}, in which {next_method} precedes {method}."
                )
                if requested_list is None:
                    hint = "If that session was run on another computer, give its list with --list."
                    raise YomiatoError(f"{message} Run {next_method} first. {hint}", "method-order")
                emit_warning(f"{message} This computer has no {next_method} session of that participant.")
        return list_number

    def choose_list(self, participant_id: str, method: MethodName, simulated: bool) -> int:
        """Return the participant's existing list, or else the one with the fewest included participants.

        Participants of the same group count first, and then all of them.
        """
        if existing_list := self._find_existing_list(participant_id):
            return existing_list
        is_ordered = self._order.method_order != "any" and method in self._order.methods
        counted_methods = self._order.methods if is_ordered else [method]
        lists_by_participant = {
            plan.participant: plan.list
            for plan in self._plans
            if plan.method in counted_methods and not self._is_excluded(plan.participant)
        }
        total_counts = Counter(lists_by_participant.values())
        group_members = self._find_group_members(participant_id, list(lists_by_participant), simulated)
        group_counts = Counter(lists_by_participant[member] for member in group_members)
        # Two booths that start at opposite ends differ by at most one participant per list when they are merged.
        candidates = self.list_numbers if self._study.lab.booth == 1 else reversed(self.list_numbers)
        return min(candidates, key=lambda number: (group_counts[number], total_counts[number]))

    def _find_existing_list(self, participant_id: str) -> int | None:
        own_lists = (plan.list for plan in self._plans if plan.participant == participant_id)
        return next((number for number in own_lists if number in self.list_numbers), None)

    def _validate_requested_list(self, participant_id: str, list_number: int) -> int:
        location = Location(name="--list")
        if list_number not in self.list_numbers:
            message = f"there is no list {list_number}. Give a number from 1 to {len(self.list_numbers)}."
            raise YomiatoError(message, "unknown-list", location)
        existing_list = self._find_existing_list(participant_id)
        if existing_list not in {None, list_number}:
            message = (
                f"{participant_id} already has list {existing_list}, not {list_number}. Omit the option."
            )
            raise YomiatoError(message, "list-conflict", location)
        return list_number

    def _find_group_members(self, participant_id: str, other_ids: list[str], simulated: bool) -> list[str]:
        """Return those of `other_ids` who have the participant's value in every variable of `order.balance_by`."""
        names = self._order.balance_by
        if not names:
            return other_ids

        def read_group(member_id: str) -> list[object]:
            return list(map(read_participant_variables(self._study, member_id).get, names))

        group = read_group(participant_id)
        if None in group and not simulated:
            name = names[group.index(None)]
            raise YomiatoError(
                f'participant {participant_id} has no value of "{name}", which order.balance_by needs. Import it '
                f"first: yomiato participants import-variables STUDY SHEET --column {name}",
                "missing-group",
            )
        return [other_id for other_id in other_ids if read_group(other_id) == group]

    def _is_excluded(self, participant_id: str) -> bool:
        participant = read_participant(self._study, participant_id)
        return bool(participant and participant.excluded)
