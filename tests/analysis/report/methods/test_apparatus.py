from tests.support.report_factory import parse_report
from tests.support.study_factory import write_test_study
from yomiato.analysis.pipeline import analyze
from yomiato.analysis.report.methods.apparatus import describe_study_apparatus
from yomiato.analysis.report.text import render_text
from yomiato.analysis.study_data.sessions import load_study_sessions
from yomiato.simulation.sessions import simulate_participants
from yomiato.study.study import load_study


def test_describe_study_apparatus_uses_recorded_settings_not_current_ones(tmp_path):
    study = write_test_study(tmp_path, lab="[screen]\nwidth_cm = 53\n[tracker]\nsample_rate_hz = 500")
    for participant, rate in zip(simulate_participants(study, 2, samples=False), [60.0, 144.0], strict=True):
        for path in (study.data_directory / participant).rglob("*.jsonl"):
            text = path.read_text(encoding="utf-8").replace('"simulated": true', '"simulated": false')
            text = text.replace('"display": {', f'"display": {{"psychopy": "2026.2", "refresh_hz": {rate}, ')
            path.write_text(text, encoding="utf-8")
    (tmp_path / "lab.toml").write_text("[screen]\nwidth_cm = 99\ndistance_cm = 70", encoding="utf-8")
    analyze(load_study(tmp_path))
    html = parse_report(study.results_directory)
    methods = html.find(id="methods")
    assert "was 53 cm wide, and stood [distance] cm" in methods.text
    assert "measured as 60.0 to 144.0 Hz" in methods.text
    assert "PsychoPy 2026.2" in methods.text
    assert "set to 500 Hz" in methods.text
    assert "[visual angle]" in [placeholder.text for placeholder in methods.find_all("mark")]
    assert "imulated" not in html.text


def test_describe_study_apparatus_claims_no_lab_display_for_browser_sessions(tmp_path):
    study = write_test_study(tmp_path, lab="[screen]\nwidth_cm = 53")
    simulate_participants(study, 2, ["self-paced"])
    for path in study.data_directory.rglob("journal.jsonl"):
        path.write_bytes(path.read_bytes().replace(b'"display": {', b'"display": {"player": "browser", '))
    text = " ".join(render_text(part, "en") for part in describe_study_apparatus(load_study_sessions(study)))
    assert "2 sessions ran in the participants' own web browsers" in text
    assert not any(word in text for word in ["PsychoPy", "53 cm", "°"])
