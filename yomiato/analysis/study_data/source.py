"""Convert a study's sessions to `ReadingData`."""

import pandas as pd

from yomiato.analysis.measures.registry import import_paradigm_measures
from yomiato.analysis.reading_data import ReadingData
from yomiato.analysis.study_data.sessions import StudySessions
from yomiato.stimuli.units import list_layers


def load_study_data(sessions: StudySessions) -> ReadingData:
    """Return the tables of `sessions`, with the observations that each paradigm's module reads."""
    used_layers = {
        layer
        for session in sessions.sessions
        for layer in (session.plan.layer, *session.paradigm.table_layers.values())
    }
    areas, units = {}, {}
    for layer in [layer for layer in sessions.layers if layer in used_layers]:
        area_parts, unit_parts = [], []
        for name, build in sessions.builds.items():
            if layer in list_layers(build):
                build_areas = sessions.get_areas(name, layer)
                area_parts.append(build_areas.assign(build=name))
                unit_parts.append(
                    sessions.covariates.build_units(build, layer, build_areas).assign(build=name)
                )
        areas[layer] = pd.concat(area_parts, ignore_index=True)
        units[layer] = pd.concat(unit_parts, ignore_index=True).drop(columns="document")
    data = ReadingData(
        screens=sessions.screens,
        areas=areas,
        units=units,
        documents=sessions.documents,
        responses=sessions.responses,
        participants=sessions.participants,
        problems=sessions.problems,
    )
    for method in data.methods:
        measures = import_paradigm_measures(method)
        data = measures.load_sessions(data, sessions.study, sessions.get_sessions(method), sessions.builds)
    return data
