"""Language-model surprisal of the units of a text, in spaced and unspaced scripts."""

from yomiato.stimuli.surprisal.units import compute_surprisal

__all__ = ["compute_surprisal"]
