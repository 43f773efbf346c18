"""Check that a study's messages, instructions and questions can be presented. No check needs a device."""

from collections.abc import Iterator, Sequence

from yomiato.core.errors import Location, Problem, YomiatoError, get_problems, raise_errors
from yomiato.experiments.paradigms.base import Paradigm, load_paradigm_class
from yomiato.experiments.questions.base import load_question_type
from yomiato.experiments.questions.prompt import build_prompt_sprites
from yomiato.experiments.session.message_file import get_message_path
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.experiments.session.translation import check_message_file, list_messages
from yomiato.stimuli.build import Build
from yomiato.stimuli.layout.renderer import find_unsupported_scripts
from yomiato.stimuli.text import split_graphemes
from yomiato.study.paradigms import PARADIGMS, ParadigmSpec
from yomiato.study.study import Study

MAX_LISTED_GLYPHS = 10


def validate_session(study: Study, build: Build, spec: ParadigmSpec) -> None:
    """Raise `YomiatoError` with everything that would interrupt a session of `spec`."""
    paradigm_class, messages = load_paradigm_class(spec), MessageRenderer(study)
    raise_errors(paradigm_class.check_build(build, messages))
    raise_errors(_check_texts(study, build, [paradigm_class], messages))


def check_session_texts(study: Study, build: Build) -> list[Problem]:
    """Return the problems of every paradigm, except that a paradigm's own columns may be absent altogether."""
    try:
        messages = MessageRenderer(study)
    except YomiatoError as error:
        return list(get_problems(error))
    paradigm_classes = list(map(load_paradigm_class, PARADIGMS.values()))
    problems = list(_check_texts(study, build, paradigm_classes, messages))
    for paradigm_class in paradigm_classes:
        if paradigm_class.is_requested(build):
            problems += paradigm_class.check_build(build, messages)
    return problems


def _check_texts(
    study: Study, build: Build, paradigm_classes: Sequence[type[Paradigm]], messages: MessageRenderer
) -> Iterator[Problem]:
    if problems := list(check_message_file(study, messages)):
        yield from problems
        return
    if messages.overrides:
        yield from _check_messages(study, messages)
    for paradigm_class in paradigm_classes:
        setting = f"{paradigm_class.spec.settings_section}.instructions"
        for page in messages.split_pages(paradigm_class.format_instructions(study, messages)):
            try:
                messages.compute_message_layout(page)
            except YomiatoError as error:
                message = f"{error.message} A line --- starts a new page."
                yield Problem(error.code, Location(study.directory / "study.toml", setting=setting), message)
    yield from _check_prompts(study, build, messages)


def _check_messages(study: Study, messages: MessageRenderer) -> Iterator[Problem]:
    """Check the glyphs and the length of every message, since a font for one language may lack the other's."""
    missing_by_name = {}
    for name, template in (list_messages(study, study.settings.language) | messages.overrides).items():
        location = Location(get_message_path(study), setting=name)
        if scripts := find_unsupported_scripts(template):
            message = (
                f"{min(scripts)} script cannot be drawn: its letters join, reorder or run right to left."
            )
            yield Problem("unfit-script", location, message)
            continue
        graphemes = dict.fromkeys(split_graphemes("".join(template.split())))
        if missing := list(filter(messages.text_renderer.is_glyph_missing, graphemes)):
            missing_by_name[name] = missing
        if not name.endswith("_instructions"):
            try:
                messages.compute_message_layout(template)
            except YomiatoError as error:
                yield Problem.from_error(error, location)
    if missing_by_name:
        name, missing = next(iter(missing_by_name.items()))
        message = (
            f"the font has no glyph for {' '.join(missing[:MAX_LISTED_GLYPHS])}, and lacks glyphs in "
            f"{len(missing_by_name) - 1} more messages. Set font.file in lab.toml to a font that has them."
        )
        yield Problem("missing-glyph", Location(get_message_path(study), setting=name), message)


def _check_prompts(study: Study, build: Build, messages: MessageRenderer) -> Iterator[Problem]:
    for document in build.documents:
        last_screen = build.screens_by_document[document.key][-1]
        for question in document.questions:
            try:
                prompt = load_question_type(question).compute_prompt_layout(question, messages)
                build_prompt_sprites(prompt, last_screen, study, build, messages)
            except YomiatoError as error:
                yield Problem.from_error(error, document.location)
