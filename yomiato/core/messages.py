"""Translated messages for participants and assistants."""

from collections.abc import Mapping


class MessageCatalog:
    """Message templates by language and key. Every language must define the same keys."""

    def __init__(self, templates: Mapping[str, Mapping[str, str]]) -> None:
        keys = set().union(*templates.values())
        for language, translations in templates.items():
            if missing_keys := keys - translations.keys():
                raise KeyError(f"language {language!r} lacks the messages {sorted(missing_keys)}")
        self._templates = templates

    def get_templates(self, language: str) -> Mapping[str, str]:
        """Return the unformatted templates of `language`, by key."""
        return self._templates[language]

    def format_message(self, language: str, key: str, /, **fields: object) -> str:
        """Return the template `key` of `language` with `fields` filled in."""
        return self._templates[language][key].format(**fields)
