"""Run the pipeline on small inputs that are built in memory."""

import pandas as pd

from yomiato.analysis.pipeline import compute_tables, run_stages
from yomiato.analysis.reading_data import ReadingData
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.analysis.study_data.source import load_study_data
from yomiato.study.settings.study import StudySettings


def compute_result_tables(data, *names, **settings):
    """Return the tables called `names`, for `data` and the sections of study.toml in `settings`."""
    settings = StudySettings(**settings)
    tables = dict(compute_tables(run_stages(data, settings), settings))
    return [pd.concat(tables[name], ignore_index=True) for name in names]


def load_reading_data(study):
    return load_study_data(load_study_sessions(study))


def create_window_data(windows, **tables):
    """Return `windows` as an imported table of self-paced times."""
    return ReadingData(times={"self-paced": windows}, **tables)


def create_windows(rng, participant_count=12, item_count=8):
    """Return five windows a trial, in two conditions. Windows 2 and 3 are the region "critical"."""
    index = pd.MultiIndex.from_product(
        [[f"p{number}" for number in range(participant_count)], range(item_count), range(1, 6)],
        names=["participant", "item", "unit"],
    )
    windows = index.to_frame(index=False)
    is_first_list = (index.codes[0] + index.codes[1]) % 2 == 0
    length = 2 + (windows["item"] + windows["unit"]) % 5
    return windows.assign(
        condition=pd.Series(is_first_list).map({True: "a", False: "b"}),
        region=windows["unit"].map({2: "critical", 3: "critical", 4: "next"}),
        length=length,
        reading_ms=(300 + 20 * length) * rng.lognormal(0, 0.25, len(windows)),
        practice=False,
    )
