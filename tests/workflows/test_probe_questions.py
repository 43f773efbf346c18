import pandas as pd

from yomiato.workflows.probe_questions import add_probe_questions


def test_add_probe_questions_avoids_inflections_of_present_words():
    texts = {
        "a": "Sailors painted.",
        "b": "The town library stays longer and people keep painting next month.",
    }
    rows = pd.DataFrame(
        {"document": list(texts), "system": "x", "text": list(texts.values()), "question": "", "answer": ""}
    )
    rows.loc[0, "text"] = "Sailors painted barges."
    questions = {add_probe_questions(rows, texts, "en", seed).loc[1, "question"] for seed in range(10)}
    assert questions <= {f'Was the word "{word}" in the text?' for word in ("barges", "hours")}
