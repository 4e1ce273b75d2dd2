"""`allennlp evaluate --report`: what a model gets wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.evaluation.official import Evaluation
from jointud_plugin.reports.pages import write_page
from jointud_plugin.ud.features import split_features
from jointud_plugin.ud.files import PathLike
from jointud_plugin.ud.sentences import COLUMNS, FEATS, FORM, HEAD, ID, LEMMA, UPOS, Row, Sentence

_LEMMA_ERRORS, _CONTEXTS, _CONTEXT_WORDS = 30, 2, 10

Place = tuple[int, str]
"""How many characters, spaces apart, come before a word's token; and which of its words it is."""
Line = tuple[str, int, list[float | None]]


class Word(NamedTuple):
    row: Row
    """In NFC."""
    head: Place | None
    sentence: Sentence


class Pair(NamedTuple):
    gold: Word
    predicted: Word

    def is_right(self, column: int) -> bool | None:
        """None where the gold file has a gap."""
        gold, predicted = self.gold.row[column], self.predicted.row[column]
        if column == HEAD:
            return self.gold.head == self.predicted.head
        if column == FEATS:
            return split_features(gold) == split_features(predicted)
        return None if gold == "_" and COLUMNS[column] != "xpos" else gold == predicted


def write_report(path: PathLike, evaluation: Evaluation, lexicon: Lexicon, name: str) -> None:
    gold, predicted = dict(_placed(evaluation.gold)), dict(_placed(evaluation.predicted))
    pairs = [Pair(word, predicted[place]) for place, word in gold.items() if place in predicted]
    columns = [COLUMNS.index(column) for column in evaluation.columns]
    tagged = [pair for pair in pairs if UPOS in columns and pair.gold.row[UPOS] != "_"]
    confusion = Counter((pair.gold.row[UPOS], pair.predicted.row[UPOS]) for pair in tagged)
    write_page(
        path,
        "errors.html",
        title=f"Errors on {name}",
        scores=evaluation.scores,
        aligned=len(pairs),
        total=len(gold),
        columns=[COLUMNS[column].upper() for column in columns],
        kinds=_by_kind(pairs, columns, lexicon),
        confusion=confusion,
        tags=sorted({tag for tags in confusion for tag in tags}),
        worst=max((count for (a, b), count in confusion.items() if a != b), default=1),
        features=_by_feature(pairs) if FEATS in columns else [],
        lemmas=list(_lemma_errors(pairs)) if LEMMA in columns else [],
    )


def _placed(sentences: Sequence[Sentence]) -> Iterator[tuple[Place, Word]]:
    """Raw text may be split differently, so words are matched by their place in the text."""
    offset = 0
    for sentence in sentences:
        places: dict[str, Place] = {}
        for token, words in sentence.tokens():
            for index, word in enumerate(words):
                places[word[ID]] = offset, f"{index} {normalize('NFC', word[FORM]).lower()}"
            offset += len("".join(normalize("NFD", token[FORM]).split()))
        for word in sentence.words:
            row = [normalize("NFC", cell) for cell in word]
            yield places[word[ID]], Word(row, places.get(word[HEAD]), sentence)


def _percent(outcomes: Sequence[bool | None]) -> float | None:
    known = [outcome for outcome in outcomes if outcome is not None]
    return 100 * sum(known) / len(known) if known else None


def _by_kind(pairs: list[Pair], columns: list[int], lexicon: Lexicon) -> list[Line]:
    kinds: dict[str, list[Pair]] = {
        "All": pairs,
        "Seen": [],
        "Seen and ambiguous": [],
        "Unseen": [],
    }
    for pair in pairs:
        analyses = lexicon.analyses(pair.gold.row[FORM])
        kinds["Seen" if analyses else "Unseen"].append(pair)
        if len(analyses) > 1:
            kinds["Seen and ambiguous"].append(pair)
    return [
        (kind, len(own), [_percent([pair.is_right(column) for pair in own]) for column in columns])
        for kind, own in kinds.items()
    ]


def _by_feature(pairs: list[Pair]) -> list[Line]:
    features = [[split_features(word.row[FEATS]) for word in pair] for pair in pairs]
    lines = []
    for name in sorted({name for sides in features for side in sides for name in side}):
        values = [(gold.get(name), predicted.get(name)) for gold, predicted in features]
        recalled = [gold == predicted for gold, predicted in values if gold]
        precise = [gold == predicted for gold, predicted in values if predicted]
        every = [gold == predicted for gold, predicted in values]
        lines.append(
            (name, len(recalled), [_percent(every), _percent(precise), _percent(recalled)])
        )
    return lines


def _lemma_errors(pairs: list[Pair]) -> Iterator[tuple[tuple[str, ...], int, list[list[str]]]]:
    errors: dict[tuple[str, ...], list[Word]] = {}
    for pair in pairs:
        if pair.is_right(LEMMA) is False:
            key = (*pair.gold.row[FORM : LEMMA + 1], pair.predicted.row[LEMMA])
            errors.setdefault(key, []).append(pair.gold)
    for key in sorted(errors, key=lambda key: -len(errors[key]))[:_LEMMA_ERRORS]:
        yield key, len(errors[key]), [_context(word) for word in errors[key][:_CONTEXTS]]


def _context(word: Word) -> list[str]:
    forms, index = [row[FORM] for row in word.sentence.words], int(word.row[ID]) - 1
    before, after = forms[:index][-_CONTEXT_WORDS:], forms[index + 1 :][:_CONTEXT_WORDS]
    return [" ".join(before), forms[index], " ".join(after)]
