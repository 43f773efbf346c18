"""Score responses to yes/no questions. Implements `registry.QuestionMeasures`."""

from yomiato.core.journal import Entry
from yomiato.stimuli.documents import Question


def score_response(question: Question, entry: Entry) -> dict[str, object]:
    """Compare the response in `entry` with the current answer key of `question`."""
    response = entry["response"]
    is_correct = None if response is None else response == question.answer
    return {"answer": question.answer, "response": response, "correct": is_correct}
