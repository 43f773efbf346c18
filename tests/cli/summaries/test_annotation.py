import pandas as pd
import pytest
from openpyxl import load_workbook

from tests.support.study_factory import write_test_study
from tests.support.summary_samples import ALIGNMENT_REFERENCE, ALIGNMENT_SOURCE, ALIGNMENT_SUMMARY
from yomiato.core.errors import YomiatoError
from yomiato.experiments.design.validation import prepare_build
from yomiato.stimuli.covariates.registry import CovariateRegistry
from yomiato.stimuli.units import get_area_table
from yomiato.summaries import agreed_status, read_items, read_status, tally_errors, with_status

STATUS_TEXT = "図書館が|開館時間を|延ばす。|利用者が|増えたためだ。|図書館は|職員も|増やす。"


TAGS_BY_ANNOTATOR = {
    "aoi": ["new", "acc-inf", "-", "acc-inf", "-", "giv-inactive", "new", ""],
    "ren": ["ＮＥＷ", "acc_inf", "ー", "acc-gen", "", "giv-active", "acc-inf", ""],
    "sora": ["新情報", "new", "", "acc", "nil", "giv-inactive", "nil", ""],
}


@pytest.fixture
def items_path(tmp_path):
    path = tmp_path / "texts.csv"
    path.write_text(f"item,text\n007,{STATUS_TEXT}\n", encoding="cp932")
    return path


def fill_tag_column(path, tags):
    workbook = load_workbook(path)
    for row, tag in enumerate(tags, 2):
        workbook["tags"].cell(row, 7, tag)
    workbook.save(path)


@pytest.fixture
def sheet_paths(cli, items_path):
    paths = [items_path.with_name(f"{name}.xlsx") for name in TAGS_BY_ANNOTATOR]
    cli("summaries", "status", "sheet", items_path, *(f"--out={path}" for path in paths))
    for path in paths:
        fill_tag_column(path, TAGS_BY_ANNOTATOR[path.stem])
    return paths


def test_status_sheet_has_tag_list_and_is_never_overwritten(cli, items_path, sheet_paths):
    [validation] = load_workbook(sheet_paths[0])["tags"].data_validations.dataValidation
    assert "giv-active,giv-inactive" in validation.formula1
    assert (
        "exists" in cli("summaries", "status", "sheet", items_path, "--out", sheet_paths[0], status=1).output
    )
    assert (
        "would be overwritten"
        in cli(
            "summaries", "status", "agreed", items_path, *sheet_paths, "--out", sheet_paths[0], status=1
        ).output
    )
    assert "aoi: 7 tags" in cli("summaries", "status", "check", items_path, *sheet_paths).output


def test_status_agreed_yields_layer_and_table(cli, items_path, sheet_paths, tmp_path):
    agreed = agreed_status(read_status(sheet_paths))
    text = with_status(read_items(items_path)["007", ""], agreed, "007")
    assert text.units("information_status") == ["図書館が", "開館時間を", "利用者が", "図書館は"]
    assert [span.label for span in text.layer("information_status")] == ["new", "acc", "acc", "giv"]
    fine = with_status(text, agreed, "007", level="fine").layer("information_status")
    assert [span.label for span in fine] == ["new", "acc-inf", "giv-inactive"]
    assert (
        "4 of 6"
        in cli("summaries", "status", "agreed", items_path, *sheet_paths, "--out", tmp_path / "s.csv").output
    )
    table = pd.read_csv(tmp_path / "s.csv", dtype=str)
    assert list(table) == ["item", "start", "end", "information_status", "information_status_fine", "text"]
    assert table.iloc[1].tolist() == ["007", "4", "9", "acc", "acc-inf", "開館時間を"]


def test_status_agreement_writes_confusion_tables(cli, sheet_paths, tmp_path):
    assert "fleiss" in cli("summaries", "status", "agreement", *sheet_paths, "--out", tmp_path).output
    confusions = pd.read_csv(tmp_path / "confusions.csv").query("level == 'coarse'")
    assert confusions.query("row_annotator == 'aoi' and column_annotator == 'ren'")["acc"].sum() == 3
    assert "two annotators" in cli("summaries", "status", "agreement", sheet_paths[0], status=1).output


def test_status_kept_counts_only_aligned_mentions(cli, items_path, sheet_paths, tmp_path):
    path, output_path = tmp_path / "summaries.csv", tmp_path / "kept.csv"
    path.write_text(
        "document,system,text\n007,a,図書館が開館時間を延ばす。\n007,b,図書館は職員を増やす。", "utf-8"
    )
    cli("summaries", "status", "kept", items_path, *sheet_paths, "--summaries", path, "--out", output_path)
    fractions = (
        pd.read_csv(output_path)
        .query("level == 'coarse'")
        .pivot(index="system", columns="tag", values="share")
    )
    assert fractions.to_dict("index") == {
        "a": {"acc": 0.5, "giv": 0, "new": 1},
        "b": {"acc": 0, "giv": 1, "new": 0},
    }


def test_read_status_lists_every_unknown_tag(sheet_paths):
    fill_tag_column(sheet_paths[0], ["old", "new", "given"])
    with pytest.raises(YomiatoError, match=r'(?s)row 2, column tag: unknown tag "old".*acc-aggr.*row 4'):
        read_status(sheet_paths)


def test_status_check_detects_edited_text(cli, items_path, sheet_paths):
    items_path.write_text(f"item,text\n007,市立{STATUS_TEXT}\n", encoding="utf-8")
    assert (
        '"図書館が" should be "市立図書"'
        in cli("summaries", "status", "check", items_path, *sheet_paths, status=1).output
    )


def test_status_agreed_table_joins_study_units(cli, tmp_path):
    study = write_test_study(tmp_path, "item,title,text\n1,図書館,市の|職員が|増える。")
    cli("summaries", "status", "sheet", tmp_path, "--out", sheet := tmp_path / "aoi.csv")
    pd.read_csv(sheet).assign(tag=["-", "new", "-"]).to_csv(sheet, index=False)
    cli("summaries", "status", "agreed", tmp_path, sheet, "--out", tmp_path / "covariates" / "status.csv")
    build = prepare_build(study)
    units = CovariateRegistry(study, build.documents).build_units(build, "suw", get_area_table(build, "suw"))
    assert units.loc[units["information_status"] == "new", "text"].tolist() == ["職員", "が"]


@pytest.fixture
def table_paths(tmp_path):
    paths = [tmp_path / f"{name}.csv" for name in ["sources", "references", "summaries"]]
    for path, text in zip(paths, [ALIGNMENT_SOURCE, ALIGNMENT_REFERENCE, ALIGNMENT_SUMMARY], strict=True):
        path.write_text(f"document,system,text\nd1,lead,{text}\n", encoding="utf-8")
    return paths


def test_errors_align_writes_table_and_escaped_page(cli, table_paths, tmp_path):
    assert "0.333" in cli("summaries", "errors", "align", *table_paths, "--out", tmp_path).output
    row = pd.read_csv(tmp_path / "alignment.csv", dtype=str).iloc[0]
    assert (row.missed, row.extra, row.unaligned) == ("2 4", "5", "1")
    page = (tmp_path / "alignment.html").read_text(encoding="utf-8")
    assert page.count('<tr class="missed">') == 2
    assert "館長は&lt;b&gt;読書会" in page


def test_errors_tally_counts_tags_in_sheet(cli, table_paths, tmp_path):
    path = tmp_path / "errors.csv"
    cli("summaries", "errors", "sheet", table_paths[2], "--out", path)
    sheet = pd.read_csv(path)
    assert sheet["sentence"].tolist() == ["whole", "1", "2", "3"]
    kinds = ["Missed importance", "", "重要部同定の失敗", "distortion"]
    sheet.assign(kind=kinds, cause=["feature", "", "特徴量の不足", ""]).to_csv(path, index=False)
    tally = tally_errors([path]).set_index(["kind", "cause"])
    assert len(tally.drop("untagged", level="cause")) == 15
    assert tally.loc["missed-importance", "feature"].tolist() == ["lead", 2, 1, 1]
    assert tally.loc[("distortion", "untagged"), "count"] == 1
    assert "parameter" in cli("summaries", "errors", "tally", path).output


@pytest.mark.parametrize(("scheme", "row_count"), [("nishikawa", 15), ("takamura", 6), ("morita", 20)])
def test_errors_tally_gives_zeros_for_blank_sheet(cli, table_paths, tmp_path, scheme, row_count):
    path = tmp_path / "errors.xlsx"
    cli("summaries", "errors", "sheet", table_paths[2], "--scheme", scheme, "--out", path)
    cli("summaries", "errors", "tally", path, "--scheme", scheme, "--out", tmp_path / "tally.csv")
    assert pd.read_csv(tmp_path / "tally.csv")["count"].tolist() == [0] * row_count
