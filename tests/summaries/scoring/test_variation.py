from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.summary_samples import JAPANESE_SUMMARIES
from yomiato.core.errors import YomiatoError, YomiatoWarning
from yomiato.summaries import measure_variation, score


@pytest.fixture(scope="module")
def texts():
    rng = np.random.default_rng(0)

    def generate_text(task):
        text = JAPANESE_SUMMARIES[rng.integers(4) if task == "要約" else 0]
        return "".join(character for character in text if rng.random() < 0.9)

    rows = product(["要約", "再話"], ["d1", "d2"], list("abcdefgh"), [1, 2, 10])
    return pd.DataFrame(
        [(*row, generate_text(row[0])) for row in rows],
        columns=["task", "document", "participant", "round", "text"],
    )


@pytest.fixture(scope="module")
def variation(texts):
    return measure_variation(texts)


def test_measure_variation_pairs_first_texts_and_all_rounds(texts, variation):
    sizes = {key: len(pairs) for key, pairs in variation.group_pairs().items()}
    assert list(sizes.items()) == list(
        zip(product(["要約", "再話"], ["people", "rounds"]), [56, 48] * 2, strict=True)
    )
    first_texts = texts[texts["round"] == 1].query("task == '要約'").groupby("document")["text"]
    pairs = [pair for _, group in first_texts for pair in combinations(group, 2)]
    table = variation.table().set_index("score")
    assert table.shape == (30, 8)
    pmers = pd.Series([score(s, t, "pmer-upto-3", "morpheme").value for s, t in pairs])
    assert table.loc["p-mer(≤3)_m"].iloc[:2].tolist() == pytest.approx([pmers.mean(), pmers.std()])
    orders = [
        score(*direction, "spectrum-kendall", "char").value
        for s, t in pairs
        for direction in [(s, t), (t, s)]
    ]
    assert table.loc["Kendall_c", "要約(P) Mean"] == pytest.approx(np.mean(orders))


def test_measure_variation_ignores_row_order(texts, variation):
    table = measure_variation(texts.sample(frac=1, random_state=1)).table()
    pd.testing.assert_frame_equal(table, variation.table(), check_like=True)


def test_variation_tests_detect_true_difference(variation):
    tests = variation.tests(999)
    assert len(tests) == 4 * 30
    row = tests.set_index(["first", "second", "score"]).loc["要約(P)", "再話(P)", "n-gram(2)_c"]
    samples = [variation.group_pairs()[task, "people"]["n-gram(2)_c"].round(12) for task in ["要約", "再話"]]
    assert row.p_rank_sum == pytest.approx(stats.mannwhitneyu(*samples).pvalue)
    assert row.p_rank_sum < row.p_permutation < 0.05
    assert (tests["p_permutation_adjusted"] >= tests["p_permutation"]).all()


def test_variation_tests_are_missing_for_two_participants(texts):
    tests = measure_variation(texts[texts["round"] == 1].query("participant < 'c'")).tests(99)
    assert tests["p_permutation"].isna().all()


def test_measure_variation_validates_table(texts):
    with pytest.raises(YomiatoError, match="Number the rounds"):
        measure_variation(texts.drop(columns="round"))
    with pytest.raises(YomiatoError, match="nothing to compare"):
        measure_variation(texts[:1])
    with pytest.warns(YomiatoWarning, match="no text"):
        variation = measure_variation(texts[:3].assign(text=["本", None, "本"]))
    assert variation.pairs["n-gram(1)_c"].tolist() == [1]
    assert variation.tests().empty


def test_variation_command_writes_tables_and_plot(cli, texts, tmp_path):
    texts.to_csv(tmp_path / "texts.csv", index=False)
    result = cli(
        "summaries", "variation", tmp_path / "texts.csv", "--out", tmp_path / "out", "--permutations=99"
    )
    assert "再話(T) SD" in result.output
    assert len(pd.read_csv(tmp_path / "out" / "pairs.csv")) == 208
    assert (tmp_path / "out" / "scores.png").stat().st_size > 10_000
