import pytest

from tests.support.study_factory import ITEMS, write_test_study
from yomiato.core.errors import NO_LOCATION, Location, YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.build import load_build


def test_load_build_restores_everything_but_document_locations(tmp_path):
    study = write_test_study(tmp_path)
    expected = prepare_build(study)
    actual = load_build(study, expected.fingerprint)
    assert (actual.grid, actual.appearance) == (expected.grid, expected.appearance)
    assert actual.screens == expected.screens
    assert expected.documents[1].location == Location(tmp_path / "items.csv", row=3)
    assert {document.location for document in actual.documents} == {NO_LOCATION}


def test_fingerprint_depends_on_the_text(tmp_path):
    original = prepare_build(write_test_study(tmp_path))
    edited = prepare_build(write_test_study(tmp_path, ITEMS.replace("今朝", "昨夜")))
    assert original.fingerprint != edited.fingerprint


def test_load_build_rejects_a_modified_or_missing_build(tmp_path):
    study = write_test_study(tmp_path)
    build = prepare_build(study)
    path = build.directory / "build.json"
    path.write_bytes(path.read_bytes() + b" ")
    with pytest.raises(YomiatoError) as modified:
        load_build(study, build.fingerprint)
    path.unlink()
    with pytest.raises(YomiatoError) as missing:
        load_build(study, build.fingerprint)
    assert (modified.value.code, missing.value.code) == ("modified-build", "missing-build")
    assert modified.value.location == missing.value.location == Location(path)
