"""Yes/no questions, answered with the keys `keys.yes` and `keys.no` of lab.toml."""

from typing import NamedTuple

from yomiato.core.messages import MessageCatalog
from yomiato.experiments.questions.prompt import Prompt, build_prompt_sprites, present_frames
from yomiato.experiments.session.context import RunContext
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.hardware.steps import Frame, Steps
from yomiato.stimuli.build import Screen
from yomiato.stimuli.documents import Question

MESSAGES = MessageCatalog(
    {
        "ja": {
            "yes_no_keys": "いいえ：{no}キー　　　はい：{yes}キー",
        },
        "en": {
            "yes_no_keys": "No: {no}          Yes: {yes}",
        },
    }
)


class YesNoFields(NamedTuple):
    """The fields of a `question_finished` entry."""

    response: bool | None
    """True for yes, and None after a timeout."""
    onset_ms: float
    key_ms: float | None


def format_prompt(question: Question, messages: MessageRenderer) -> str:
    """Return the question's text above a line that names the two keys."""
    return f"{question.text}\n{messages.format_message('yes_no_keys', MESSAGES)}"


def compute_prompt_layout(question: Question, messages: MessageRenderer) -> Prompt:
    """Lay out the result of `format_prompt`."""
    text = format_prompt(question, messages)
    return Prompt(text, messages.compute_text_layout(text))


def present_question(
    question: Question, step_name: str, screen: Screen, context: RunContext
) -> Steps[YesNoFields]:
    """Show the prompt until the yes or no key is pressed."""
    messages, keys = context.messages, context.study.lab.keys
    sprites = build_prompt_sprites(
        compute_prompt_layout(question, messages), screen, context.study, context.build, messages
    )
    _, result = yield from present_frames([Frame(sprites.content, [keys.yes, keys.no])], step_name, context)
    [key] = result.keys
    return YesNoFields(None if key is None else key == keys.yes, result.flip_ms[0], result.key_ms[0])


def score_response(question: Question, fields: YesNoFields) -> bool:
    """Return whether the response equals the question's answer."""
    return fields.response == question.answer
