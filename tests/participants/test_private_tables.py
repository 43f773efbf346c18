import pandas as pd

from yomiato.participants.private_tables import write_private_table


def test_write_private_table_keeps_other_tables_and_the_users_edit(enrolled_study):
    table = pd.DataFrame({"participant": ["P02"]})
    for name in ["writings", "responses"]:
        path, _ = write_private_table(enrolled_study, name, table)
    path.write_text("annotated")
    assert len(write_private_table(enrolled_study, "responses", table)[1]) == 1
    assert {path.name for path in path.parent.glob("*.csv")} == {
        "writings.csv",
        "responses.csv",
        "responses.edited.csv",
    }
