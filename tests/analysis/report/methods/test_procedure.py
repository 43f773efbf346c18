import json

from tests.support.report_factory import (
    ITEMS,
    generate_methods_text,
    parse_report,
)
from tests.support.study_factory import write_test_study
from yomiato.simulation.sessions import simulate_participants


def test_methods_draft_counts_the_design_from_the_build_and_marks_unrecorded_settings(tmp_path):
    settings = (
        "[layout]\nspacing = true\n[order]\nsplit_methods = true\n[session]\nfeedback = true\nbreak_every = 3"
    )
    study = write_test_study(tmp_path, ITEMS, settings)
    simulate_participants(study, 1, ["self-paced"])
    journal = study.data_directory / "sim001" / "self-paced" / "journal.jsonl"
    entries = [json.loads(line) for line in journal.read_bytes().splitlines()][:-1]
    journal.write_text("".join(json.dumps(entry) + "\n" for entry in entries), encoding="utf-8")
    write_test_study(tmp_path, ITEMS)
    text = generate_methods_text(study)
    for expected in [
        *["8 items in 4 conditions", "also 1 filler text and 1 practice text", "Of the 34 texts"],
        *["8 lists in a Latin square, of which 1 was used", "split into 2 parts", "pseudorandom"],
        *["Of 1 session, 1 was unfinished", "Answers got feedback", "after every 3 trials"],
    ]:
        assert expected in text
    assert "other method" not in text
    assert "consented" not in parse_report(study.results_directory).find(id="participants").text
    assert "items analyzed" in parse_report(study.results_directory).find(id="participants").text

    entries_without_settings = [
        {key: value for key, value in entry.items() if key not in {"lists", "settings"}} for entry in entries
    ]
    journal.write_text(
        "".join(json.dumps(entry) + "\n" for entry in entries_without_settings), encoding="utf-8"
    )
    text = generate_methods_text(study)
    for placeholder in [
        "[number of] lists",
        "[any feedback]",
        "[any breaks]",
        "[any split",
        "[the order of trials]",
    ]:
        assert placeholder in text
