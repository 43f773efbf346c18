import numpy as np
import pytest

from tests.support.covariate_study import build_covariate_units
from tests.support.dependencies import require_dependency
from tests.support.study_factory import write_test_study
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.units import get_area_table


def test_log_frequency_is_that_of_the_rarest_short_unit(tmp_path):
    (tmp_path / "counts.csv").write_text("Word,Count\n猫,100\nが,1000\n走る,10\nた,1000\n", encoding="cp932")
    log_frequencies = build_covariate_units(tmp_path, '[analysis]\nfrequency = "counts.csv"')["log_frequency"]
    assert log_frequencies[:5].tolist() == pytest.approx([2, np.nan, 2, np.nan, 1], nan_ok=True)


def test_log_frequency_from_wordfreq_is_the_zipf_value(tmp_path):
    require_dependency("wordfreq")
    log_frequencies = build_covariate_units(tmp_path, '[analysis]\nfrequency = "wordfreq"', "suw").set_index(
        "text"
    )["log_frequency"]
    assert 7 < log_frequencies["が"] < 8
    assert 3.5 < log_frequencies["庭"] < 5.5


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["The dog that the girl fed ran home."], [("the", "en")]),
        (["Der Hund, den das Kind sah, lief davon."], [("das", "de")]),
        (
            ["猫が庭を走った。", "The dog ran to the gate.", "Le chien est dans le jardin."],
            [("が", "ja"), ("the", "en"), ("dans", "fr")],
        ),
    ],
)
def test_log_frequency_from_wordfreq_follows_the_language_of_each_text(tmp_path, texts, expected):
    require_dependency("wordfreq")
    from wordfreq import get_frequency_dict

    items = "item,text\n" + "".join(f'{number},"{text}"\n' for number, text in enumerate(texts))
    study = write_test_study(tmp_path, items, 'language = "ja"\n[analysis]\nfrequency = "wordfreq"')
    build = prepare_build(study)
    units = CovariateRegistry(study, build.documents).build_units(build, "suw", get_area_table(build, "suw"))
    actual = units.groupby("text")["log_frequency"].first()
    for word, language in expected:
        assert actual[word] == pytest.approx(9 + np.log10(get_frequency_dict(language)[word]))
