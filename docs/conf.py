"""Sphinx configuration, and the directives that generate references from the code."""

import json
import pkgutil
from typing import Any, Literal, get_args, get_origin

from docutils import nodes
from pydantic.fields import FieldInfo
from sphinx.application import Sphinx
from sphinx.pycode import ModuleAnalyzer
from sphinx.util.docutils import SphinxDirective

from yomiato.study.settings.base import Section, iter_sections

project = "yomiato"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_title = project
default_role = "literal"
myst_heading_anchors = 3
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
napoleon_use_ivar = True
# Pygments has no lexer for CSV.
suppress_warnings = ["misc.highlighting_failure"]


def get_description(section: type[Section], name: str) -> str:
    """Return the attribute docstring of the setting `name`. A setting without one fails the build."""
    for owner in section.__mro__[: section.__mro__.index(Section)]:
        docstrings = ModuleAnalyzer.for_module(owner.__module__).find_attr_docs()
        if lines := docstrings.get((owner.__qualname__, name)):
            return " ".join(lines)
    raise ValueError(f"{section.__qualname__}.{name} has no attribute docstring")


def format_values(field: FieldInfo) -> str:
    """Return a setting's default and, if it is a keyword, its allowed values."""

    def format_value(value: Any) -> str:
        return f"``{json.dumps(value, ensure_ascii=False)}``"

    if field.is_required():
        text = "Required."
    else:
        default = field.get_default(call_default_factory=True)
        text = "Not set by default." if default in [None, "", (), {}] else f"Default {format_value(default)}."
    annotation = getattr(field.annotation, "__value__", field.annotation)
    if get_origin(annotation) is Literal and len(get_args(annotation)) > 1:
        text += f" One of {', '.join(map(format_value, get_args(annotation)))}."
    return text


class SettingsDirective(SphinxDirective):
    """List every setting of the model that the argument names, as `module:Class`."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        """Return a heading and a definition list for each section."""
        sections = dict(iter_sections(pkgutil.resolve_name(self.arguments[0])))
        lines = []
        for prefix, section in sections.items():
            if prefix:
                lines += [prefix.rstrip("."), "~" * len(prefix), "", section.__doc__ or "", ""]
            for name, field in section.model_fields.items():
                if f"{prefix}{name}." not in sections:
                    lines += [
                        f"``{name}``",
                        f"   {get_description(section, name)} {format_values(field)}",
                        "",
                    ]
        return self.parse_text_to_nodes("\n".join(lines), allow_section_headings=True)


def setup(app: Sphinx) -> None:
    """Register the directives."""
    app.add_directive("settings", SettingsDirective)
