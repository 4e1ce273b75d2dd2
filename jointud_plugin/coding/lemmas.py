"""Choosing each word's lemma: from the lexicon, by copying, or from the decoder."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.edits import Edit, Guesses
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import Tags
from jointud_plugin.coding.words import MAX_CHARACTERS, WordCoder

_ADDRESS = re.compile(r"(?i)[a-z][a-z0-9+.-]*://|www\.|mailto:|[^@\s]+@[^@\s]+\.\w")
_LETTER = re.compile(r"[^\W\d_]")


@dataclass
class LemmaCoder:
    words: WordCoder
    lexicon: Lexicon
    use_lexicon: bool
    edits: list[Edit]
    """The labels of a decoder that predicts edits; empty for any other."""

    def decode(
        self,
        forms: Sequence[str],
        tags: Sequence[Tags],
        guess: Callable[[list[int], list[str]], Guesses],
    ) -> tuple[list[str], np.ndarray]:
        """Lemmas and their probabilities. `guess` gets the positions and letters of the rest."""
        lemmas = self.lexicon.look_up(forms, tags) if self.use_lexicon else [""] * len(forms)
        probabilities = np.ones(len(forms))
        rest = []
        for index in [index for index, lemma in enumerate(lemmas) if not lemma]:
            lemmas[index] = form = forms[index]
            if len(form) <= MAX_CHARACTERS and (form.isalpha() or not self._is_verbatim(form)):
                rest.append(index)
        if not rest:
            return lemmas, probabilities

        texts = [self.words.letters(forms[index]) for index in rest]
        guesses = guess(rest, texts)
        probabilities[rest] = guesses.probabilities
        if self.use_lexicon:
            for word, others in guesses.alternatives.items():
                for lemma in (guesses.lemmas[word], *others):
                    if self.lexicon.knows_lemma(normalize("NFC", lemma), tags[rest[word]][0]):
                        guesses.lemmas[word] = lemma
                        break
        protected = self._protected
        for index, text, lemma in zip(rest, texts, guesses.lemmas, strict=True):
            lemma = lemma.strip()
            if lemma in (text, "", "_") or "  " in lemma:
                continue
            if protected.findall(text.lower()) == protected.findall(lemma.lower()):
                lemmas[index] = normalize("NFC", lemma)
        return lemmas, probabilities

    def _is_verbatim(self, form: str) -> bool:
        """Addresses, and new numbers and symbols, are their own lemma."""
        if _LETTER.search(form):
            return _ADDRESS.match(form) is not None
        return form not in self.lexicon.forms

    @cached_property
    def _protected(self) -> re.Pattern[str]:
        """Digits and unseen characters: a lemma that alters them gives way to the form."""
        return re.compile(rf"\d|[^{re.escape(''.join(self.words.alphabet))}]")
