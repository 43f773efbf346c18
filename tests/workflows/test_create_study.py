import itertools
from collections import Counter

import pytest

from yomiato import load_study
from yomiato.experiments.design.validation import prepare_build
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.session_record import read_plans
from yomiato.workflows.check_study import check_study
from yomiato.workflows.create_study import create_study


def test_bccwj_template_is_exactly_balanced_over_48_simulated_participants(tmp_path):
    create_study(tmp_path, "bccwj-eyetrack")
    assert not check_study(tmp_path).problems
    study, methods = load_study(tmp_path), ["eye", "self-paced"]
    documents = {document.key: document for document in prepare_build(study).documents}
    simulate_participants(study, 48, methods, samples=False)
    cell_counts, sets_by_participant = Counter(), {}
    for plan in read_plans(study):
        read_sets = sets_by_participant.setdefault(plan.participant, [])
        trials = [documents[key] for key in plan.trials if documents[key].role == "item"]
        blocks = [key for key, _ in itertools.groupby(trials, lambda trial: (trial.text_set, trial.spacing))]
        assert sorted(spacing for _, spacing in blocks) == [False, True]
        for text_set, spacing in blocks:
            cell_counts[text_set, spacing, plan.method, len(read_sets)] += 1
            read_sets.append(text_set)
    assert cell_counts == dict.fromkeys(itertools.product("ABCD", [False, True], methods, range(4)), 3)
    assert all(sorted(read_sets) == list("ABCD") for read_sets in sets_by_participant.values())


@pytest.mark.parametrize("text_count", [4, 6])
def test_bccwj_template_distributes_the_given_texts_over_its_sets(tmp_path, text_count):
    paths = [tmp_path / f"t{number}.txt" for number in range(text_count)]
    for number, path in enumerate(paths):
        path.write_text(f"{number}番の窓が開いた。", encoding="utf-8")
    create_study(tmp_path / "study", "bccwj-eyetrack", paths)
    documents = prepare_build(load_study(tmp_path / "study")).documents
    assert [(document.text_set, document.spacing) for document in documents] == list(
        itertools.product("ABCDAB"[:text_count], [False, True])
    )
