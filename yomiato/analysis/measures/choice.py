"""Score responses to questions with choices. Implements `registry.QuestionMeasures`."""

from yomiato.core.journal import Entry
from yomiato.stimuli.documents import Question


def score_response(question: Question, entry: Entry) -> dict[str, object]:
    """Compare the response in `entry` with the current answer key, if `question` has one."""
    response = entry["response"]
    choices = [question.choices[number - 1] for number in entry["order"]]
    return {
        "answer": question.answer,
        "response": response,
        "correct": None if response is None or question.answer is None else response == question.answer,
        "choice_order": "|".join(map(str, entry["order"])),
        "response_position": None if response is None else choices.index(response) + 1,
    }
