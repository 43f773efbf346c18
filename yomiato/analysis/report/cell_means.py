"""Means of participants' means, with ordinary and with within-participant intervals."""

import numpy as np
import pandas as pd
from scipy import special

STATISTIC_COLUMNS = [
    *["mean", "sd", "se", "lower", "upper", "within_se", "within_lower", "within_upper"],
    *["participants", "observations"],
]


def summarize_cells(
    values: pd.DataFrame, participants: pd.Series, regions: pd.Categorical, conditions: pd.Categorical
) -> pd.DataFrame:
    """Return `STATISTIC_COLUMNS` for each column of `values` (`measure`), `region` and `condition` that has data.

    The within-participant statistics are Cousineau's with Morey's correction, from the participants with values in
    two or more conditions of the region. They are missing if any condition has fewer than two such participants.
    """
    keys = {"region": regions, "condition": conditions, "participant": pd.factorize(participants)[0]}
    groups = values.groupby(
        [pd.Series(key, values.index, name=name) for name, key in keys.items()], observed=True
    )
    participant_means = groups.mean()
    by_cell = participant_means.groupby(["region", "condition"], observed=True)
    mean, count = by_cell.mean(), by_cell.count()

    deviations = participant_means - by_cell.transform("mean")
    by_participant = deviations.groupby(["region", "participant"], observed=True)
    condition_counts = by_participant.transform("count").where(lambda counts: counts > 1)
    normalized = (deviations - by_participant.transform("mean")) * (
        condition_counts / (condition_counts - 1)
    ) ** 0.5
    normalized_by_cell = normalized.groupby(["region", "condition"], observed=True)
    within_count = normalized_by_cell.count()
    is_within = ((within_count > 1) | (count == 0)).groupby("region", observed=True).transform("all")

    def flatten_table(table: pd.DataFrame) -> np.ndarray:
        return table.to_numpy().ravel(order="F")

    columns = {"mean": flatten_table(mean), "sd": flatten_table(by_cell.std())}
    for prefix, sd, size in [
        ("", by_cell.std(), count),
        ("within_", normalized_by_cell.std().where(is_within), within_count),
    ]:
        se = flatten_table(sd / size**0.5).astype(float)
        margin = se * special.stdtrit(flatten_table(size).astype(float) - 1, 0.975)
        limits = {f"{prefix}lower": columns["mean"] - margin, f"{prefix}upper": columns["mean"] + margin}
        columns |= {f"{prefix}se": se, **limits}
    observations = groups.count().groupby(["region", "condition"], observed=True).sum()
    table = pd.DataFrame(
        {
            "measure": values.columns.repeat(len(mean)),
            **{
                name: np.tile(mean.index.get_level_values(name).astype("str"), values.shape[1])
                for name in mean.index.names
            },
            **columns,
            "participants": flatten_table(count),
            "observations": flatten_table(observations),
        }
    )
    return table[table["participants"] > 0].reset_index(drop=True)
