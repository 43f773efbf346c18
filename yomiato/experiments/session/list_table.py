"""Tabulate a study's lists, for the preview."""

import pandas as pd

from yomiato.experiments.session.planning import SessionPlanner
from yomiato.stimuli.build import Build
from yomiato.study.study import Study


def build_list_table(study: Study, build: Build) -> pd.DataFrame:
    """Return one row for each list and text, and for each method if the methods have different texts or an order.

    `session` is the method's assigned position, and `trial` the text's position. Each is missing if it is not fixed.
    """
    planner, order = SessionPlanner(study, build), study.settings.order
    has_fixed_trials = order.fixed_per_list or not order.shuffle
    rows = []
    for list_number in planner.list_numbers:
        method_order = planner.factors.get_levels(list_number).method_order
        methods = method_order or order.methods[: planner.factors.session_count]
        for session_number, method in enumerate(methods, 1):
            if has_fixed_trials:
                documents = planner.order_trials(list_number, method, "")
            else:
                documents = planner.select_documents(list_number, method)
            rows += [
                {
                    "list": list_number,
                    "method": method if len(methods) > 1 else None,
                    "session": session_number if method_order else None,
                    "trial": trial_number if has_fixed_trials else None,
                    "block": document.block,
                    "set": document.text_set,
                    **{name: getattr(document, name) for name in ("item", "condition", "role")},
                }
                for trial_number, document in enumerate(documents, 1)
            ]
    return pd.DataFrame(rows)
