"""The `[analysis]` section of study.toml."""

from typing import Literal

from pydantic import Field

from yomiato.study.settings.base import Section

ReadabilityGrouping = Literal["auto", "condition", "item"]


class AnalysisSettings(Section):
    """Line assignment, word frequencies, surprisal, lags, residuals and readability."""

    assign_lines: bool = True
    """Correct vertical drift by assigning each fixation to a line. If false, the line is the one at its `y`."""
    frequency: str | None = None
    """The source of `log_frequency`: `"wordfreq"` in the language of the texts, `"wordfreq:LANGUAGE"`, or a table
    in the study directory with the columns `word` and `frequency`."""
    surprisal: str | None = Field(default=None, min_length=1)
    """The causal language model that gives `surprisal` and `entropy`: a name on the Hugging Face hub, optionally
    followed by `@revision`, or a directory. It needs the `surprisal` extra once."""
    surprisal_context: Literal["document", "sentence"] = "document"
    """Whether the model predicts from all of the preceding text, or from the current sentence only."""
    surprisal_context_tokens: int = Field(default=1024, ge=1)
    """The longest context, if the model allows it. A longer text is read through a sliding window."""
    residual_convention: Literal["fixated", "zero-filled"] = "fixated"
    """`"fixated"` regresses the times above zero, with an intercept. `"zero-filled"` enters unfixated units as
    0, with no intercept."""
    residual_covariates: tuple[str, ...] = ()
    """The columns that each participant's regression has in addition to `length`."""
    residual_log: bool = False
    """Regress the logarithm of each time. Requires the `"fixated"` convention."""
    lags: int = Field(default=1, ge=1, le=9)
    """How many earlier units give their covariates and times to a row, as `previous_X`, `previous2_X` and so on.
    A lag that a model's formula names is added in any case."""
    readability: ReadabilityGrouping = "auto"
    """What the readability table ranks. `"auto"` ranks conditions if there are two or more, and else items."""
    follow_renames: bool = False
    """Give earlier sessions the item sheet's current names even if those were once the names of other texts, as
    after swapping two conditions or renumbering the items."""
    corrected_texts: tuple[str, ...] = ()
    """The rows, such as `"12_object"`, or whole items, such as `"12"`, whose text was only corrected during the
    study. Readers of the earlier wording then get the row's current regions, answer keys and columns."""
