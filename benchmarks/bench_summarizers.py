"""Compare LexRank with sumy and the tree knapsack with scipy's milp, and measure ROUGE for every method."""

import re
import warnings
from functools import partial

import numpy as np
from scipy import stats
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words

from benchmarks.timing import Figure, compare_times, format_duration, get_data_directory, measure_seconds
from tests.support.milp_reference import generate_random_tree, solve_knapsack_milp
from tests.support.summary_corpora import load_gum, load_opinosis
from yomiato.core.errors import YomiatoError, YomiatoWarning
from yomiato.summaries import score_table, summarize, tree_knapsack
from yomiato.summaries.summarizers import terms
from yomiato.summaries.summarizers.document import Budget, SummaryDocument

SCORE_NAMES = ["rouge-1", "rouge-2", "rouge-l"]
RANDOM_SEED_COUNT = 10


class RegexTokenizer:
    """Replaces NLTK's tokenizer, which requires a download and is slower."""

    language = "english"
    to_words = staticmethod(re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*").findall)


def build_document(case, max_words):
    return SummaryDocument.from_texts(case.text, Budget(max_words, "words"))


def rank_with_sumy(document, stemming):
    summarizer = LexRankSummarizer(Stemmer("english")) if stemming else LexRankSummarizer()
    if stemming:
        summarizer.stop_words = get_stop_words("english")
    sentences = [Sentence(sentence.string, RegexTokenizer) for sentence in document.sentences]
    ranking = []
    summarizer(ObjectDocumentModel([Paragraph(sentences)]), lambda infos: ranking.extend(infos) or infos)
    return [info.order for info in ranking]


def summarize_with_sumy(case, stemming=True):
    """Rank the same sentences with sumy, and select each in turn if it fits the remaining budget."""
    document = build_document(case, case.max_words)
    return document.build_summary(document.select_within_budget(rank_with_sumy(document, stemming)))


def summarize_case(method, case, **options):
    if "oracle" in method:
        options["references"] = case.references
    try:
        return summarize(case.text, method, max_words=case.max_words, **options)
    except YomiatoError as error:
        if error.code != "budget-too-small":
            raise
        # If the root exceeds the budget, the summary is empty and scores 0.
        return ""


SYSTEMS = {
    "lead": partial(summarize_case, "lead"),
    "random": partial(summarize_case, "random"),
    "sumy's LexRank": partial(summarize_with_sumy, stemming=False),
    "sumy's LexRank, with stems and stop words": summarize_with_sumy,
    "lexrank": partial(summarize_case, "lexrank"),
    "lexrank, mmr 0.5": partial(summarize_case, "lexrank", mmr=0.5),
    **{
        method: partial(summarize_case, method)
        for method in [
            *["nsga2", "tree-knapsack", "any-root-knapsack", "knapsack", "nested-knapsack", "compressive"],
            *["tree-oracle", "oracle"],
        ]
    },
}


def summarize_uncached(summarizer, cases):
    terms._stem_token.cache_clear()
    return list(map(summarizer, cases))


def run():
    rng = np.random.default_rng(0)
    for node_count in (200, 2000):
        problem = (*generate_random_tree(rng, node_count), 3 * node_count)
        milp_time_s = measure_seconds(partial(solve_knapsack_milp, *problem), 2)
        time_s = measure_seconds(partial(tree_knapsack, *problem))
        yield compare_times(f"Tree knapsack, {node_count:,} nodes", time_s, "milp", milp_time_s)

    warnings.simplefilter("ignore", YomiatoWarning)
    gum_cases = list(load_gum(get_data_directory()))
    yield from evaluate_systems("GUM", gum_cases)
    yield from compare_lexrank_over_budgets(gum_cases)
    yield from evaluate_systems("Opinosis", list(load_opinosis(get_data_directory())))


def evaluate_systems(corpus_name, cases):
    times_s = {}
    for system, summarizer in SYSTEMS.items():
        summaries = []
        times_s[system] = measure_seconds(lambda: summaries.extend(summarize_uncached(summarizer, cases)), 1)  # noqa: B023
        if system == "random":
            summaries += [
                summarizer(case, seed=seed) for seed in range(1, RANDOM_SEED_COUNT) for case in cases
            ]
        references = [case.references for case in cases] * (len(summaries) // len(cases))
        means = score_table(map(str, summaries), references, SCORE_NAMES, "word").mean()
        result = " / ".join(f"{100 * means[name]:.1f}" for name in [*SCORE_NAMES, "rouge-1_recall"])
        result += f" in {format_duration(times_s[system])}"
        if empty_count := summaries.count(""):
            result += f", {empty_count} with no summary"
        yield Figure(f"{corpus_name}, {system}: ROUGE-1 / 2 / L / 1 recall", result)
    yield compare_times(
        f"LexRank, {len(cases)} {corpus_name} documents",
        measure_seconds(partial(summarize_uncached, SYSTEMS["lexrank"], cases), 15),
        "sumy",
        min(time_s for system, time_s in times_s.items() if "sumy" in system),
    )


def compare_lexrank_over_budgets(cases):
    """Compare at nine budgets, since 20 summaries of two or three sentences cannot distinguish two rankings."""
    trials = [(index, max_words) for index in range(len(cases)) for max_words in range(40, 121, 10)]
    references = [cases[index].references for index, _ in trials]
    summaries = (str(summarize(cases[index].text, max_words=max_words)) for index, max_words in trials)
    scores = score_table(summaries, references, SCORE_NAMES, "word")
    for stemming, label in [(False, "sumy's"), (True, "sumy's with stems")]:
        rankings = [rank_with_sumy(build_document(case, 1), stemming) for case in cases]
        sumy_summaries = []
        for index, max_words in trials:
            document = build_document(cases[index], max_words)
            sumy_summaries.append(str(document.build_summary(document.select_within_budget(rankings[index]))))
        differences = scores - score_table(sumy_summaries, references, SCORE_NAMES, "word")
        gains = differences[SCORE_NAMES].groupby([index for index, _ in trials]).mean() * 100
        margins = stats.t.ppf(0.975, len(gains) - 1) * gains.sem()
        yield Figure(
            f"GUM at 40 to 120 words, lexrank less {label}: ROUGE-1 / 2 / L",
            " / ".join(f"{gains[name].mean():+.1f} ± {margins[name]:.1f}" for name in SCORE_NAMES),
        )
