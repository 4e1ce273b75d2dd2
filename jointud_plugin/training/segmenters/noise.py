"""Making a tidy treebank look like the text that people have: capitals, abbreviations, emoji."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from unicodedata import category

from jointud_plugin.training.segmenters.gold import GoldSentence, GoldToken, Paragraph

_PARAGRAPH_SENTENCES = 12
_CAPITALS, _LOWER_CASE = 0.08, 0.03
"""Shares of the paragraphs. The other shares are of the sentences."""
_SHUFFLED = 0.5
_ABBREVIATED, _ENCLOSED, _OTHER_END, _DASHED, _WITH_EMOJI = 0.04, 0.02, 0.03, 0.02, 0.01
_NAMED, _PAUSED = 0.2, 0.08
_PUNCTUATED = 0.2
"""A treebank in which fewer sentences end with punctuation is given some."""
_RARE = 3
"""Names are made of words that the treebank has no more often than this."""
_ENDS = ("?", "!", "...")


class TextRoughener:
    """Gives new paragraphs from the same sentences at every call."""

    def __init__(self, sentences: Sequence[GoldSentence], generator: Random) -> None:
        self._sentences, self._random = sentences, generator
        tokens = [token for sentence in sentences for token in sentence]
        self._counts = Counter(token.form.lower() for token in tokens)
        nominal = (t.form for t in tokens if t.upos in ("ADJ", "NOUN", "PROPN") and not t.parts)
        self._rare_words = [
            form
            for form in nominal
            if form.isalpha() and form.upper() != form and self._counts[form.lower()] <= _RARE
        ]
        ended = sum(_is_punctuation(sentence[-1]) for sentence in sentences)
        self._lacks_punctuation = ended < _PUNCTUATED * len(sentences)
        self._keeps_stops = _keeps_stops(sentences)
        self._uses_spaces = 2 * sum(token.spaced for token in tokens) > len(tokens)

    def paragraphs(self) -> Iterator[Paragraph]:
        """Every sentence once."""
        random, order = self._random, list(self._sentences)
        if random.random() < _SHUFFLED:
            random.shuffle(order)
        start = 0
        while start < len(order):
            end = start + 1 + int(random.expovariate(1 / _PARAGRAPH_SENTENCES))
            paragraph, start = [list(sentence) for sentence in order[start:end]], end
            if self._lacks_punctuation and random.random() < 0.5:
                paragraph = list(map(self._punctuated, paragraph))
            for sentence in paragraph:
                self._roughen(sentence)
            if (chance := random.random()) < _CAPITALS + _LOWER_CASE:
                recase = str.upper if chance < _CAPITALS else str.lower
                paragraph = [[t._replace(form=recase(t.form)) for t in s] for s in paragraph]
            yield paragraph

    def _roughen(self, sentence: GoldSentence) -> None:
        changes = (
            (_OTHER_END, self._change_end),
            (_NAMED, self._add_name),
            (_ABBREVIATED, self._abbreviate),
            (_DASHED, self._add_dash),
            (_PAUSED, self._add_pause),
            (_ENCLOSED, self._enclose),
            (_WITH_EMOJI, self._add_emoji),
        )
        for share, change in changes:
            if self._random.random() < share and len(sentence) > 2:
                change(sentence)
        if not self._uses_spaces and _is_punctuation(sentence[-1]):
            # Treebanks differ in whether they record a space here, and so do writers.
            sentence[-1] = sentence[-1]._replace(spaced=self._random.random() < 0.2)

    def _punctuated(self, sentence: GoldSentence) -> GoldSentence:
        sentence[0] = sentence[0]._replace(form=sentence[0].form.capitalize())
        for index in range(len(sentence) - 1, 0, -1):
            if sentence[index - 1].spaced and self._random.random() < 0.05:
                _attach(sentence, index, ",")
        _attach(sentence, len(sentence), "." if self._uses_spaces else "。")
        return sentence

    def _change_end(self, sentence: GoldSentence) -> None:
        if sentence[-1].form == ".":
            sentence[-1] = sentence[-1]._replace(form=self._random.choice(_ENDS))

    def _add_name(self, sentence: GoldSentence) -> None:
        """Make any words a name, after a noun or in its place: a capital need start no sentence."""
        random = self._random
        nouns = [index for index, token in enumerate(sentence) if token.upos == "NOUN"]
        if not (nouns and self._rare_words):
            return
        place = random.choice(nouns)
        noun, words = sentence[place], random.choices(self._rare_words, k=random.randint(1, 2))
        name = [GoldToken(word.capitalize(), upos="PROPN") for word in words]
        if random.random() < 0.5:
            name[0] = name[0]._replace(role=noun.role)
        else:
            name.insert(0, noun._replace(spaced=True))
        sentence[place : place + 1] = [*name[:-1], name[-1]._replace(spaced=noun.spaced)]

    def _abbreviate(self, sentence: GoldSentence) -> None:
        """Insert the likes of `t.ex.`, `kl.`, `Dr.` or `J.`, most often before a name or number."""
        random = self._random
        places = [index for index in range(1, len(sentence) - 1) if sentence[index - 1].spaced]
        hard = [index for index in places if sentence[index].upos in ("PROPN", "NUM")]
        words = [token.form.lower() for token in sentence if token.form.isalpha()]
        words = [word for word in words if word.islower()]
        if not (places and words):
            return
        place = random.choice(hard if hard and random.random() < 0.7 else places)
        parts = [random.choice(words)[: random.randint(1, 3)] for _ in range(random.randint(1, 2))]
        if len(parts) == 1 and sentence[place].upos == "PROPN":
            parts = [parts[0].capitalize()]
        if len(parts) == 1 and len(parts[0]) > 1 and self._counts[parts[0].lower()] > 1:
            return  # It would be a common word at a sentence's end.
        if self._keeps_stops:
            sentence.insert(place, GoldToken(".".join(parts) + "."))
        else:
            sentence[place:place] = [GoldToken(".".join(parts), False), GoldToken(".")]

    def _add_dash(self, sentence: GoldSentence) -> None:
        if commas := [index for index, t in enumerate(sentence[:-1]) if index and t.form == ","]:
            index, spaced = self._random.choice(commas), self._random.random() < 0.5
            sentence[index - 1] = sentence[index - 1]._replace(spaced=spaced)
            sentence[index] = sentence[index]._replace(form="–", spaced=spaced)

    def _add_pause(self, sentence: GoldSentence) -> None:
        """Put a stronger mark in a comma's place. Before a small letter, it ends no sentence."""
        commas = [
            index
            for index, (token, following) in enumerate(pairwise(sentence))
            if index and token.form == "," and following.form[0].islower()
        ]
        if commas:
            index, spaced = self._random.choice(commas), self._random.random() < 0.3
            sentence[index - 1] = sentence[index - 1]._replace(spaced=spaced)
            sentence[index] = sentence[index]._replace(form=self._random.choice((*_ENDS, ";")))

    def _enclose(self, sentence: GoldSentence) -> None:
        """Put quotation marks or brackets around the sentence, or around a few of its words."""
        opening, closing = self._random.choice(('""', "''", "()", "[]"))
        start, end = 0, len(sentence)
        if self._random.random() < 0.5:
            start = self._random.randrange(len(sentence) - 1)
            end = min(start + self._random.randint(1, 3), len(sentence) - 1)
        _attach(sentence, end, closing)
        sentence.insert(start, GoldToken(opening, False, "PUNCT"))

    def _add_emoji(self, sentence: GoldSentence) -> None:
        """Most emoji follow a sentence, stand for its last stop or come just before it."""
        if self._random.random() < 0.4 and _is_punctuation(sentence[-1]):
            sentence[-2:] = [sentence[-2]._replace(spaced=sentence[-1].spaced)]
        end = len(sentence)
        place = self._random.choice((end, end, end - 1, self._random.randint(1, end)))
        _attach(sentence, place, "🙂", spaced=self._random.random() < 0.5)


def _attach(sentence: GoldSentence, place: int, sign: str, spaced: bool = False) -> None:
    """Insert `sign` after a token, from which it takes the space that follows."""
    previous = sentence[place - 1]
    sign_token = GoldToken(sign, previous.spaced, "PUNCT")
    sentence[place - 1 : place] = [previous._replace(spaced=spaced), sign_token]


def _is_punctuation(token: GoldToken) -> bool:
    return category(token.form[-1]).startswith("P")


def _keeps_stops(sentences: Sequence[GoldSentence]) -> bool:
    """Whether a full stop that is plainly an abbreviation's is usually part of its word."""
    balance = 0
    for sentence in sentences:
        for token, following in pairwise(sentence):
            if token.form.endswith(".") and following.form[0].isalnum():
                if token.form[0].isalpha():
                    balance += 1
                elif token.form == "." and not following.form[0].isupper():
                    balance -= 1
    return balance >= 0
