"""The document-level columns of results tables, and the naming of user-defined columns."""

from collections.abc import Sequence

import pandas as pd

from yomiato.stimuli.documents import Document


def build_document_table(documents: Sequence[Document]) -> pd.DataFrame:
    """Return one row per document, including the item sheet's user-defined columns."""
    table = pd.DataFrame(
        {
            "item": [document.item for document in documents],
            "condition": pd.array([document.condition or None for document in documents], dtype="str"),
            "experiment": pd.array([document.experiment or None for document in documents], dtype="str"),
            "role": [document.role for document in documents],
            "practice": [document.role == "practice" for document in documents],
            "spacing": [document.spacing for document in documents],
        }
    )
    user_columns = pd.DataFrame([document.extras for document in documents]).convert_dtypes()
    return join_user_columns(table, user_columns)


def join_user_columns(table: pd.DataFrame, user_columns: pd.DataFrame) -> pd.DataFrame:
    """Append `user_columns` to `table`, adding the prefix `user_` to any name that `table` already has."""
    renamed = user_columns.rename(columns=lambda name: f"user_{name}" if name in table else name)
    return pd.concat([table, renamed], axis=1)
