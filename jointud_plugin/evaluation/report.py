"""The page that `--report` writes: what one system gets wrong, or two, and where they differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from markupsafe import Markup

from jointud_plugin.evaluation import breakdowns, tables
from jointud_plugin.evaluation.boundaries import segmentation_errors
from jointud_plugin.evaluation.comparison import Comparison, DifferingSentence
from jointud_plugin.evaluation.official import Evaluation
from jointud_plugin.evaluation.words import MatchedWords, Word
from jointud_plugin.reports.pages import write_page
from jointud_plugin.ud.drawing import draw_tree
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.sentences import Sentence

_WRONG_TREES = 20
_LISTED_DIFFERENCES = 50
_DRAWN_DIFFERENCES = 10
_EASY_TO_READ = 15
"""Words. Wrong trees up to this length are shown before longer ones."""
_LONGEST_DRAWN = 100


class Drawing(NamedTuple):
    """The trees that the gold file or a system has for one gold sentence."""

    caption: str
    trees: list[Markup]


class WrongTree(NamedTuple):
    """A gold sentence, drawn as the gold file and as one system have it."""

    sentence: Sentence
    wrong_arcs: int
    drawings: list[Drawing]


def write_report(path: PathLike, evaluation: Evaluation, title: str) -> None:
    """Write the page for one system."""
    systems = [_analysis(MatchedWords(evaluation))]
    scores = tables.score_cells(evaluation)
    write_page(path, "errors.html", title=title, scores=scores, systems=systems, differing=None)


def write_comparison(path: PathLike, comparison: Comparison, title: str) -> None:
    """Write the page for two systems."""
    groups = {
        "A is better": [item for item in comparison.sentences if item.lead > 0],
        "B is better": [item for item in comparison.sentences if item.lead < 0],
        "Neither is better": [item for item in comparison.sentences if item.lead == 0],
    }
    differing = [
        (heading, len(sentences), list(_listed(sentences, comparison)))
        for heading, sentences in groups.items()
        if sentences
    ]
    write_page(
        path,
        "errors.html",
        title=title,
        scores=tables.comparison_cells(comparison),
        systems=list(map(_analysis, comparison.words)),
        leads=tables.count_leads(comparison),
        differing=differing,
    )


def _listed(
    sentences: list[DifferingSentence], comparison: Comparison
) -> Iterator[tuple[DifferingSentence, list[Drawing]]]:
    for rank, sentence in enumerate(sentences[:_LISTED_DIFFERENCES]):
        yield sentence, _differing_trees(sentence, comparison) if rank < _DRAWN_DIFFERENCES else []


def _analysis(words: MatchedWords) -> dict[str, Any]:
    """What the page says of one system. A part that does not apply to it is empty."""
    evaluation, metrics = words.evaluation, words.metrics
    confusion = breakdowns.upos_confusion(words)
    errors = [times for (gold, predicted), times in confusion.items() if gold != predicted]
    segmentation = segmentation_errors(evaluation.stretches)
    return {
        "name": evaluation.name,
        "unmatched": sum(word.match is None for word in words.gold),
        "kinds": metrics and breakdowns.by_familiarity(words, evaluation.lexicon),
        "sentence_lengths": metrics and breakdowns.by_sentence_length(words),
        "segmentation": any(segmentation) and segmentation,
        "confusion": "UPOS" in metrics and confusion,
        "tags": sorted({tag for pair in confusion for tag in pair}),
        "worst_confusion": max(errors, default=1),
        "features": "UFeats" in metrics and breakdowns.by_feature(words),
        "lemmas": "Lemmas" in metrics and breakdowns.lemma_mistakes(words),
        "relations": "LAS" in metrics and breakdowns.by_relation(words),
        "confused_relations": "LAS" in metrics and breakdowns.relation_mistakes(words),
        "arc_lengths": "UAS" in metrics and breakdowns.by_arc_length(words),
        "wrong_trees": "UAS" in metrics and _wrong_trees(words),
    }


def _wrong_trees(words: MatchedWords) -> list[WrongTree]:
    """The sentences with the most wrong arcs: first the short ones, which can be taken in."""
    metric = _arc_metric(words)
    wrong = [
        (sentence, numbers)
        for sentence in words.gold_sentences()
        if (numbers := {word.number for word in sentence if metric not in word.right})
        and _can_be_drawn(sentence)
    ]
    wrong.sort(key=lambda item: (max(len(item[0]), _EASY_TO_READ), -len(item[1])))
    return [
        WrongTree(
            sentence[0].sentence,
            len(numbers),
            [_gold_drawing(sentence, numbers), _predicted_drawing("Predicted", sentence, words)],
        )
        for sentence, numbers in wrong[:_WRONG_TREES]
    ]


def _differing_trees(differing: DifferingSentence, comparison: Comparison) -> list[Drawing]:
    has_trees = all("UAS" in words.metrics for words in comparison.words)
    if not (has_trees and all(map(_can_be_drawn, differing.words))):
        return []
    numbers = {disagreement.number for disagreement in differing.disagreements}
    return [
        _gold_drawing(differing.words[0], numbers),
        *map(_predicted_drawing, tables.LETTERS, differing.words, comparison.words, strict=True),
    ]


def _arc_metric(words: MatchedWords) -> str:
    return "LAS" if "LAS" in words.metrics else "UAS"


def _predicted_sentences(gold: list[Word]) -> list[list[Word]]:
    """The words of each predicted sentence that holds some word of a gold sentence."""
    matches = (word.match for word in gold if word.match)
    return list({id(match.sentence): match.companions for match in matches}.values())


def _can_be_drawn(gold: list[Word]) -> bool:
    predicted_words = sum(map(len, _predicted_sentences(gold)))
    return predicted_words > 0 and max(len(gold), predicted_words) <= _LONGEST_DRAWN


def _gold_drawing(gold: list[Word], marked: set[int]) -> Drawing:
    return Drawing("Gold", [Markup(draw_tree(gold[0].sentence, marked=marked))])


def _predicted_drawing(caption: str, gold: list[Word], words: MatchedWords) -> Drawing:
    """The system's trees for a gold sentence, with their wrong arcs marked."""
    metric, trees = _arc_metric(words), []
    for sentence in _predicted_sentences(gold):
        wrong = {word.number for word in sentence if metric not in word.right}
        trees.append(Markup(draw_tree(sentence[0].sentence, marked=wrong)))
    return Drawing(caption, trees)
