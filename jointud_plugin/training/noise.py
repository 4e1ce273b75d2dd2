"""Altered copies of training sentences, to prepare a model for text unlike its treebank."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from os.path import commonprefix
from random import Random
from unicodedata import category, normalize

from jointud_plugin.training.paradigms import Paradigms, Word
from jointud_plugin.ud.examples import Example

_RARE = 10
"""A word that occurs at most this often is much like those that training never sees."""
_ENDING = 2
"""An invented word keeps at least this many of the real one's last letters, in NFD."""


def recased(example: Example, generator: Random) -> Example:
    """In a headline's capitals, which most treebanks have too few of to learn."""
    change = generator.choice([str.upper, lambda form: form[0].upper() + form[1:]])
    return replace(example, form=[normalize("NFC", change(form)) for form in example.form])


class WordInventor:
    """Puts words that training never saw in the place of rare ones, in form and lemma alike.

    A network soon knows every training word by its spelling. Invented words keep it reading
    stems, endings and context, as it must for new words. A rare word has the chance `share` of
    each of two changes: the stem of another lemma that inflects like it, and new first letters.
    """

    def __init__(self, examples: Sequence[Example], share: float) -> None:
        counts = Counter(form.lower() for example in examples for form in example.form)
        self._donors = [form for form, count in counts.items() if count <= _RARE and _is_word(form)]
        self._rare, self._share = set(self._donors), share
        self._paradigms = Paradigms(word for example in examples for word in _words(example))
        self._replaceable = cache(_replaceable)
        words = {word for example in examples for word in _words(example)}
        endings = [_ending_of_name(word) for word in words if word[2] == "PROPN"]
        # Where names inflect, one that ends like an inflected word usually is one.
        self._name_share = share * (endings.count("") / max(len(endings), 1)) ** 4

    def __call__(self, example: Example, generator: Random) -> Example:
        forms, lemmas = list(example.form), list(example.lemma)
        for index, word in enumerate(_words(example)):
            form, lemma = word[:2]
            # First in a sentence, a capital says less, so names there are invented less often.
            if word[2] == "PROPN" and generator.random() < self._name_share * (2 if index else 1):
                if self._donors and (ending := _ending_of_name(word)) is not None:
                    lemmas[index] = self._name(generator)
                    forms[index] = lemmas[index] + ending
                    continue
            if form.lower() not in self._rare:
                continue
            if generator.random() < self._share:
                form, lemma = self._paradigms.analogue(word, generator)
            if generator.random() < self._share and (most := self._replaceable(form, lemma)):
                size = generator.randint((most + 1) // 2, most)
                start = generator.choice(self._donors)[:size]
                form, lemma = _begun(form, start, size), lemma and _begun(lemma, start, size)
            forms[index], lemmas[index] = normalize("NFC", form), normalize("NFC", lemma)
        return replace(example, form=forms, lemma=lemmas)

    def _name(self, generator: Random) -> str:
        """A name may end like any word: `Kina` and `Lars` have no ending to take away."""
        start, end = generator.choice(self._donors), generator.choice(self._donors)
        name = start[: generator.randint(1, 4)] + end[-generator.randint(2, 5) :]
        return normalize("NFC", name.capitalize())


def _ending_of_name(word: Word) -> str | None:
    """What the form of a capitalised name adds to its lemma; None for any other word."""
    form, lemma = word[:2]
    return form.removeprefix(lemma) if lemma.istitle() and form.startswith(lemma) else None


def _words(example: Example) -> Iterator[Word]:
    return zip(example.form, example.lemma, example.upos, example.xpos, example.feats, strict=True)


def _is_word(form: str) -> bool:
    """Letters and, as in the scripts of India, their marks."""
    return all(category(c)[0] in "LM" for c in form) and len(normalize("NFD", form)) > _ENDING + 1


def _replaceable(form: str, lemma: str) -> int:
    """How many first letters can change without touching the ending, or what the lemma alters."""
    size = len(commonprefix([form.lower(), (lemma or form).lower()])) - 1
    while size > 0 and len(normalize("NFD", form[size:])) < _ENDING:
        size -= 1
    return max(size, 0)


def _begun(word: str, start: str, size: int) -> str:
    """`word` with `start` for its first `size` letters, in their case."""
    letters = (new.upper() if old.isupper() else new for new, old in zip(start, word, strict=False))
    return "".join(letters) + word[size:]
