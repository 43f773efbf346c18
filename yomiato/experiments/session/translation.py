"""List the messages that messages.toml can replace, check that file, and write a first version of it."""

import difflib
import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

from yomiato.core.errors import Location, Problem, YomiatoError
from yomiato.core.files import write_text
from yomiato.core.normalization import normalize_keyword
from yomiato.experiments.paradigms.base import load_paradigm_class
from yomiato.experiments.questions import choice, scale, yes_no
from yomiato.experiments.session.message_file import get_message_path
from yomiato.experiments.session.messages import KEY_LABELS, SESSION_MESSAGES
from yomiato.experiments.session.presenter import MessageRenderer
from yomiato.study.paradigms import PARADIGMS
from yomiato.study.study import Study

TRANSLATIONS_DIRECTORY = Path(__file__).with_name("translations")
_HEADER = """\
# The texts that participants read in a session. Translate the right-hand sides, and keep each {placeholder}.
# \\n starts a new line. A message that is deleted here is shown in the `language` of study.toml.
# For a script that the default fonts lack, set font.file in lab.toml. `yomiato check` checks this file.

"""


def list_messages(study: Study, language: str) -> dict[str, str]:
    """Return every built-in template in `language`, by its name in messages.toml."""
    templates: dict[str, str] = {}
    for spec in PARADIGMS.values():
        paradigm_class = load_paradigm_class(spec)
        catalog = paradigm_class.catalog.get_templates(language)
        templates[f"{spec.settings_section}_instructions"] = catalog[
            paradigm_class.get_instructions_name(study)
        ]
        templates |= {name: text for name, text in catalog.items() if not name.startswith("instructions")}
    for shared_catalog in (SESSION_MESSAGES, yes_no.MESSAGES, choice.MESSAGES, scale.MESSAGES, KEY_LABELS):
        templates |= shared_catalog.get_templates(language)
    return {normalize_keyword(name): template for name, template in templates.items()}


def write_message_file(study: Study, language: str | None = None) -> Path:
    """Write the study's messages.toml in `language`, by default the study's. An existing file is never replaced."""
    path, language = get_message_path(study), language or study.settings.language
    if path.exists():
        raise YomiatoError("the file exists. Edit it, or delete it first.", "file-exists", Location(path))
    translation_path = TRANSLATIONS_DIRECTORY / f"{language}.toml"
    if translation_path.is_file():
        translation = tomllib.loads(translation_path.read_text(encoding="utf-8"))
        # A translation has a variant of the self-paced instructions for each display.
        templates = {
            name: translation.get(
                f"{name}_{study.settings.self_paced.display}", translation.get(name, template)
            )
            for name, template in list_messages(study, "en").items()
        }
    else:
        templates = list_messages(study, language)
    lines = [f"{name} = {json.dumps(template, ensure_ascii=False)}\n" for name, template in templates.items()]
    write_text(path, _HEADER + "".join(lines))
    return path


def check_message_file(study: Study, messages: MessageRenderer) -> Iterator[Problem]:
    """Report each unknown name and each invalid placeholder in messages.toml."""
    builtins = list_messages(study, study.settings.language)
    key_names = [f"{key}_key" for _, key in messages.keys]
    for name, template in messages.overrides.items():
        location = Location(get_message_path(study), setting=name)
        if name in builtins:
            allowed = {f"{{{role}}}" for role in messages.key_labels} | _list_placeholders(builtins[name])
            try:
                unknown = ", ".join(sorted(_list_placeholders(template) - allowed))
            except ValueError:
                unknown = "an unmatched brace"
            if unknown:
                message = f"cannot contain {unknown}. Its placeholders are {', '.join(sorted(allowed))}."
                yield Problem("bad-placeholder", location, message)
        elif name not in key_names:
            suggestions = difflib.get_close_matches(name, [*builtins, *key_names], 1)
            hint = f"Did you mean {suggestions[0]}?" if suggestions else "Remove it."
            yield Problem("unknown-message", location, f"unknown message. {hint}")


def _list_placeholders(template: str) -> set[str]:
    """Return each replacement field of `template` as it is written, with any conversion and format."""
    return {
        "{" + name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "") + "}"
        for _, name, spec, conversion in Formatter().parse(template)
        if name is not None
    }
