"""The `summaries` commands. Importing a module registers its commands on the group in `common`."""

from yomiato.cli.summaries import annotation, scoring, summarize

__all__ = ["annotation", "scoring", "summarize"]
