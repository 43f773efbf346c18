import json

import pandas as pd

from tests.support.report_factory import list_section_ids, parse_report
from yomiato.analysis.results.codebook import UNDEFINED_COLUMN


def test_analyze_files_reports_quality_cleaning_and_scanpaths_of_a_recording(tmp_path, data, cli):
    (tmp_path / "settings.toml").write_text("[cleaning]\nmerge_under_ms = 80\nmin_accuracy = 0.8")
    recording, output_directory = tmp_path / "reader.asc", tmp_path / "results"
    # The public file has only practice trials.
    content = (data / "eyelink" / "asc" / "umass-eyetrack.asc").read_bytes()
    recording.write_bytes(content.replace(b"TRIALID P", b"TRIALID E"))
    cli(
        "analyze-files",
        recording,
        "--words",
        "--out",
        output_directory,
        "--settings",
        tmp_path / "settings.toml",
    )
    assert {"quality", "texts", "scanpaths", "screen-tables"} <= set(list_section_ids(output_directory))
    assert (output_directory / "scanpath.png").exists()
    methods = parse_report(output_directory).find(id="methods").text
    assert "by a model of reading order and vertical drift." in methods
    assert "A fixation under 80 ms was merged" in methods
    assert "80% of its answers" not in methods
    provenance = json.loads((output_directory / "provenance.json").read_bytes())
    assert provenance["settings"]["cleaning"]["merge_under_ms"] == 80
    assert UNDEFINED_COLUMN not in set(pd.read_csv(output_directory / "codebook.csv")["meaning"])


def test_analyze_files_reports_no_line_assignment_for_fixations_without_positions(tmp_path, cli):
    fixations, areas, output_directory = (
        tmp_path / "fixations.csv",
        tmp_path / "areas.csv",
        tmp_path / "results",
    )
    fixations.write_text(
        "participant,screen,unit,start_ms,duration_ms\na,1,1,0,200\na,1,2,300,250\na,1,3,600,250\n"
    )
    areas.write_text("screen,unit,text\n1,1,a\n1,2,bb\n1,3,cccc\n")
    cli("analyze-files", fixations, "--areas", areas, "--out", output_directory)
    assert "scanpaths" not in list_section_ids(output_directory)
    text = parse_report(output_directory).text
    assert "with no correction of drift" in text
    assert "assigned to lines" not in text
    assert "got no line" not in text
