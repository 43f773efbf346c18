"""Rules for obligatory dependents: those whose removal makes a sentence ungrammatical or changes its claim."""

from collections.abc import Sequence

from yomiato.stimuli.text import Span
from yomiato.summaries.summarizers.terms import FORMAL_NOUNS
from yomiato.summaries.summarizers.trees.knapsack import sort_topologically

MODIFIERS = {"acl", "advcl", "advmod", "appos", "conj", "discourse", "nmod", "obl", "parataxis", "vocative"}
INTENSIFIERS = {"very", "quite", "really", "extremely", "highly", "particularly"}
_QUALIFIERS = """
    not n't n’t never no hardly scarcely barely rarely seldom only almost nearly longer neither nor
    least most more less as so too allegedly reportedly possibly probably perhaps how why when where ago well
"""
QUALIFIERS = set(_QUALIFIERS.split())
# A phrase that starts with one of these restricts the claim, or is a complement of the preceding word.
OBLIGATORY_MARKERS = {"if", "unless", "of", "than", "to", "as", "without", "except", "between", "according"}

ARGUMENT_PARTICLES = {*"がをにとへはもやか", "から", "より", "まで", "しか", "など", "たり"}
OBLIGATORY_ENDINGS = (
    *("たら", "なら", "ば", "と", "よう", "ように"),
    *("ほとんど", "あまり", "必ずしも", "まだ", "ほぼ", "最も", "少なくとも"),
    *("によって", "として", "について", "に対して", "に対し", "に関して", "にとって"),
)


def find_phrase_bounds(parents: Sequence[int]) -> tuple[list[int], list[int]]:
    """Return the indices of the first and of the last word of the phrase that each word heads."""
    starts, ends = list(range(len(parents))), list(range(len(parents)))
    for index in reversed(sort_topologically(parents)[1:]):
        head = parents[index]
        starts[head], ends[head] = min(starts[head], starts[index]), max(ends[head], ends[index])
    return starts, ends


def mark_obligatory_words(
    words: Sequence[Span], strings: Sequence[str], parents: Sequence[int]
) -> list[bool]:
    """Return whether each word must be retained with its head, by its Universal Dependencies relation."""
    phrase_starts, _ = find_phrase_bounds(parents)
    return [_is_obligatory_word(words, strings, index, start) for index, start in enumerate(phrase_starts)]


def _is_obligatory_word(words: Sequence[Span], strings: Sequence[str], index: int, phrase_start: int) -> bool:
    """Apply the rules to the word at `index`, which heads the phrase that starts at `phrase_start`."""
    word, string, marker = words[index], strings[index].lower(), strings[phrase_start].lower()
    relation, _, subtype = word.label.partition(":")
    if word.head is None or relation not in MODIFIERS or subtype in ("poss", "agent", "arg", "desc"):
        return True
    head, previous = words[word.head], strings[phrase_start - 1].lower() if phrase_start else ""
    if head.pos == "NUM" or string in QUALIFIERS or marker in OBLIGATORY_MARKERS or previous in ("a", "an"):
        return True
    if relation == "conj":
        # Removing a member of a list changes the claim. A coordinated main clause is optional.
        return word.pos != "VERB" or head.head is not None
    if index < word.head:
        is_in_name = head.pos == "PROPN"
        modifies_degree = head.pos != "VERB" and _is_degree_modifier(word, string)
        return is_in_name or _has_inverted_subject(words, word.head) or modifies_degree
    if not marker[0].isalnum() or previous in (",", ";", "—", "–"):
        return False
    is_in_name = head.pos == word.pos == "PROPN"
    return (
        is_in_name or relation in ("acl", "appos") or _is_first_postmodifier(words, word.head, phrase_start)
    )


def _is_degree_modifier(word: Span, string: str) -> bool:
    return word.label.startswith(("advmod", "obl:", "nmod")) and string not in INTENSIFIERS


def _has_inverted_subject(words: Sequence[Span], verb_index: int) -> bool:
    """Detect inversion, as in "To the north lies the port", which makes the fronted phrase obligatory."""
    return any(word.head == verb_index and word.label.startswith("nsubj") for word in words[verb_index + 1 :])


def _is_first_postmodifier(words: Sequence[Span], head_index: int, phrase_start: int) -> bool:
    """Detect the first phrase after a head, which may be a complement.

    Parsers do not distinguish complements, as in "rely on it" or "put it there", from adjuncts.
    """
    intervening = words[head_index + 1 : phrase_start]
    relations = (word.label.partition(":")[0] for word in intervening if word.head == head_index)
    return not {"obl", "nmod", "advcl", "ccomp", "xcomp"}.intersection(relations)


def mark_obligatory_bunsetsu(
    short_units: Sequence[Sequence[Span]], strings: Sequence[str], parents: Sequence[int]
) -> list[bool]:
    """Return whether each bunsetsu must be retained with its head. `short_units` has one list per bunsetsu."""
    words = [
        [span for span in spans if not span.pos.startswith(("補助記号", "空白"))] or spans
        for spans in short_units
    ]
    is_obligatory = [
        _is_obligatory_bunsetsu(words[index], strings[index], words[head], head == index + 1)
        for index, head in enumerate(parents)
    ]
    # A clause with no subject inherits that of the preceding clause, which is therefore obligatory.
    clauses_with_subject = {head for spans, head in zip(words, parents, strict=True) if _is_subject(spans)}
    for clause in clauses_with_subject - {-1}:
        while parents[clause] >= 0 and parents[clause] not in clauses_with_subject:
            is_obligatory[clause], clause = True, parents[clause]
    return is_obligatory


def _is_subject(words: Sequence[Span]) -> bool:
    last = words[-1]
    return last.lemma == "は" or (last.lemma == "が" and last.pos == "助詞-格助詞")


def _is_obligatory_bunsetsu(
    words: Sequence[Span], string: str, head_words: Sequence[Span], is_adjacent: bool
) -> bool:
    last, head, has_comma = words[-1], head_words[0], string.endswith(("、", "，", ","))
    # Formal nouns such as こと, ため and 場合 require their modifier.
    if head.lemma in FORMAL_NOUNS or head.pos.startswith(("名詞-普通名詞-副詞可能", "助", "接尾辞")):
        return True
    if string.rstrip("、，,").endswith(OBLIGATORY_ENDINGS):
        return True
    if last.pos.startswith(("副詞", "接続詞", "感動詞")):
        return is_adjacent and "非自立可能" in head.pos
    if last.pos.startswith(("名詞", "接頭辞", "接尾辞-名詞的", "記号", "補助記号", "代名詞")):
        # Unless it is temporal, a bare noun is a list member, part of a name, or an argument with no particle.
        return not _is_temporal(last) or (is_adjacent and not has_comma and head.pos.startswith("名詞"))
    if not last.pos.startswith("助詞"):
        # A relative clause is restrictive before a common noun, and non-restrictive before a proper noun.
        return not has_comma and not (head.pos.startswith("名詞") and _has_proper_noun(head_words))
    if is_adjacent and not has_comma:
        return True
    if last.lemma == "の":
        return _has_proper_noun(words)
    is_time_adjunct = last.lemma == "に" and len(words) > 1 and _is_temporal(words[-2])
    return last.lemma in ARGUMENT_PARTICLES and not is_time_adjunct and "接続助詞" not in last.pos


def _has_proper_noun(words: Sequence[Span]) -> bool:
    return any("固有名詞" in word.pos for word in words)


def _is_temporal(word: Span) -> bool:
    return word.pos.endswith("副詞可能") or word.lemma in ("年", "月", "日", "時", "年度", "世紀")
