"""The report's tables: which kinds of word, tag and arc a system gets wrong."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.evaluation.words import Context, MatchedWords, Word
from jointud_plugin.ud.features import split_features
from jointud_plugin.ud.sentences import FEATS, FORM, HEAD, LEMMA, UPOS

MOST_ERRORS = 20
_CONTEXTS = 2
_SENTENCE_LENGTHS = {"1–10": 10, "11–20": 20, "21–30": 30, "31–40": 40, "41–50": 50}
_ARC_LENGTHS = {"1": 1, "2": 2, "3–4": 4, "5–7": 7, "8–12": 12}
_ROOT, _LONGER = "Root", "Longer"


class Line(NamedTuple):
    """A row of a table."""

    name: str
    counts: list[int]
    percentages: list[float | None]


class Table(NamedTuple):
    """Rows that each have a name, then counts, then percentages."""

    headings: list[str]
    lines: list[Line]


class Mistake(NamedTuple):
    """One way of being wrong, with its frequency and a few of its places."""

    cells: tuple[str, ...]
    times: int
    contexts: list[Context]


def by_familiarity(words: MatchedWords, lexicon: Lexicon | None) -> Table:
    """Accuracy on all words and, with a lexicon, on those that training did and did not see."""
    kinds = {"All": words.gold}
    if lexicon:
        analyses = {word: len(lexicon.analyses(word[FORM])) for word in words.gold}
        kinds["Seen"] = [word for word in words.gold if analyses[word]]
        kinds["Seen and ambiguous"] = [word for word in words.gold if analyses[word] > 1]
        kinds["Unseen"] = [word for word in words.gold if not analyses[word]]
    return _accuracies("Kind", kinds, words.metrics)


def by_sentence_length(words: MatchedWords) -> Table:
    """Accuracy by the number of words in the gold sentence."""
    groups = _grouped(words.gold, lambda word: _range(len(word.sentence.words), _SENTENCE_LENGTHS))
    in_order = {name: groups[name] for name in (*_SENTENCE_LENGTHS, _LONGER) if name in groups}
    return _accuracies("Length", in_order, words.metrics)


def by_relation(words: MatchedWords) -> Table:
    """Precision and recall of each relation, the commonest first. The head must be right too."""
    gold, predicted = (_grouped(side, lambda word: word.relation) for side in _sides(words))
    names = sorted(gold.keys() | predicted.keys(), key=lambda name: (-len(gold[name]), name))
    return _precision_and_recall("Relation", names, gold, predicted, "LAS")


def by_arc_length(words: MatchedWords) -> Table:
    """Precision and recall of heads, by how far they are from their dependents."""
    gold, predicted = (_grouped(side, _arc_length) for side in _sides(words))
    names = [name for name in (_ROOT, *_ARC_LENGTHS, _LONGER) if gold[name] or predicted[name]]
    return _precision_and_recall("Distance", names, gold, predicted, "UAS")


def by_feature(words: MatchedWords) -> Table:
    """Accuracy, precision and recall of each feature, universal or not, over the matched words."""
    pairs = Counter((gold[FEATS], predicted[FEATS]) for gold, predicted in words.pairs())
    in_gold, in_predicted, right, wrong = (Counter[str]() for _ in range(4))
    for (gold_feats, predicted_feats), times in pairs.items():
        gold, predicted = split_features(gold_feats), split_features(predicted_feats)
        for name in gold.keys() | predicted.keys():
            in_gold[name] += times * (name in gold)
            in_predicted[name] += times * (name in predicted)
            (right if gold.get(name) == predicted.get(name) else wrong)[name] += times
    lines = [
        Line(
            name,
            [in_gold[name]],
            [
                _percent(pairs.total() - wrong[name], pairs.total()),
                _percent(right[name], in_predicted[name]),
                _percent(right[name], in_gold[name]),
            ],
        )
        for name in sorted(in_gold)
    ]
    return Table(["Feature", "Words", "Accuracy", "Precision", "Recall"], lines)


def upos_confusion(words: MatchedWords) -> Counter[tuple[str, str]]:
    """How often each gold tag got each predicted tag."""
    return Counter((gold[UPOS], predicted[UPOS]) for gold, predicted in words.pairs())


def lemma_mistakes(words: MatchedWords) -> list[Mistake]:
    """The commonest triples of form, gold lemma and wrong lemma."""
    return commonest(
        ((gold[FORM], gold[LEMMA], predicted[LEMMA]), gold.context())
        for gold, predicted in words.pairs()
        if "Lemmas" not in gold.right
    )


def relation_mistakes(words: MatchedWords) -> list[Mistake]:
    """The commonest pairs of gold relation and wrong relation, and whether the head was right."""
    return commonest(
        (
            (gold.relation, predicted.relation, "right" if "UAS" in gold.right else "wrong"),
            gold.context(),
        )
        for gold, predicted in words.pairs()
        if gold.relation != predicted.relation
    )


def commonest(errors: Iterable[tuple[tuple[str, ...], Context]]) -> list[Mistake]:
    """Group errors by their cells, and keep the commonest groups."""
    places = defaultdict(list)
    for cells, context in errors:
        places[cells].append(context)
    by_frequency = sorted(places, key=lambda cells: -len(places[cells]))
    return [
        Mistake(cells, len(places[cells]), places[cells][:_CONTEXTS])
        for cells in by_frequency[:MOST_ERRORS]
    ]


def _sides(words: MatchedWords) -> tuple[list[Word], list[Word]]:
    return words.gold, words.predicted


def _grouped(words: Iterable[Word], name_of: Callable[[Word], str]) -> dict[str, list[Word]]:
    groups = defaultdict(list)
    for word in words:
        groups[name_of(word)].append(word)
    return groups


def _range(length: int, ranges: dict[str, int]) -> str:
    return next((name for name, longest in ranges.items() if length <= longest), _LONGER)


def _arc_length(word: Word) -> str:
    if word.head:
        return _range(abs(word.head.number - word.number), _ARC_LENGTHS)
    return _ROOT if word.row[HEAD] == "0" else ""


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def _share_right(words: Sequence[Word], metric: str) -> float | None:
    return _percent(sum(metric in word.right for word in words), len(words))


def _accuracies(heading: str, groups: dict[str, list[Word]], metrics: list[str]) -> Table:
    lines = [
        Line(name, [len(group)], [_share_right(group, metric) for metric in metrics])
        for name, group in groups.items()
    ]
    return Table([heading, "Words", *metrics], lines)


def _precision_and_recall(
    heading: str,
    names: list[str],
    gold: dict[str, list[Word]],
    predicted: dict[str, list[Word]],
    metric: str,
) -> Table:
    lines = [
        Line(
            name,
            [len(gold[name]), len(predicted[name])],
            [_share_right(predicted[name], metric), _share_right(gold[name], metric)],
        )
        for name in names
    ]
    return Table([heading, "Gold", "Predicted", "Precision", "Recall"], lines)
