import pandas as pd

from tests.support.report_factory import parse_report


def test_read_screen_tables_returns_the_rows_of_the_result_tables(results_directory):
    section = parse_report(results_directory).find(id="screen-tables")
    times = pd.read_parquet(results_directory / "eye-suw.parquet")
    caption = "Participant " + times["participant"] + ", screen " + times["screen"] + ","
    times = times[caption.map(section.p.text.startswith)]
    rows = [
        [cell.text for cell in row.find_all("td")] for row in section.find_all("table")[2].find_all("tr")[1:]
    ]
    assert [row[-1] for row in rows] == times["text"].tolist()
    assert [row[5].count("*") for row in rows] == times["total_flag"].fillna("").str.len().tolist()
    assert [float(row[4].replace(",", "")) for row in rows] == times["total_ms"].tolist()
