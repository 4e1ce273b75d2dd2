"""Choosing each word's lemma: from the lexicon, by copying, or from the decoder."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

import numpy as np

from jointud_plugin.coding.edits import Guesses, ScriptLabels
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import Tags
from jointud_plugin.coding.words import MAX_CHARACTERS, WordCoder

_ADDRESS = re.compile(r"(?i)[a-z][a-z0-9+.-]*://|www\.|mailto:|[^@\s]+@[^@\s]+\.\w")
_LETTER = re.compile(r"[^\W\d_]")


@dataclass
class LemmaCoder:
    """Decides which words go to the decoder, and which of its guesses are kept."""

    words: WordCoder
    lexicon: Lexicon
    use_lexicon: bool
    labels: ScriptLabels
    """Those of a decoder that predicts scripts; empty for any other."""

    def decode(
        self,
        forms: Sequence[str],
        tags: Sequence[Tags],
        guess: Callable[[list[int], list[str]], Guesses],
        style: str = "",
    ) -> tuple[list[str], np.ndarray]:
        """Lemmas and their probabilities. `guess` gets the positions and letters of the rest."""
        lemmas = self.lexicon.look_up(forms, tags, style) if self.use_lexicon else [""] * len(forms)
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
            self._prefer_known(guesses, [tags[index][0] for index in rest])
        for index, text, lemma in zip(rest, texts, guesses.lemmas, strict=True):
            lemma = lemma.strip()
            if lemma in (text, "", "_") or "  " in lemma:
                continue
            if self._is_harmless(text, lemma):
                lemmas[index] = normalize("NFC", lemma)
        return lemmas, probabilities

    def _prefer_known(self, guesses: Guesses, upos: Sequence[str]) -> None:
        """Replace each lemma that training never saw by the best alternative that it did."""
        known = self._known_lemmas
        for word, lemma in guesses.alternatives:
            if lemma in (lemmas := known.get(upos[word], ())):
                if guesses.lemmas[word] not in lemmas:
                    guesses.lemmas[word] = lemma

    def _is_harmless(self, text: str, lemma: str) -> bool:
        """Whether `lemma` has the digits and the unseen characters that `text` has."""
        plain = self._plain
        if plain.issuperset(text) and plain.issuperset(lemma):
            return True
        before, after = ([c for c in side.lower() if c not in plain] for side in (text, lemma))
        return before == after

    def _is_verbatim(self, form: str) -> bool:
        """Addresses, and new numbers and symbols, are their own lemma."""
        if _LETTER.search(form):
            return _ADDRESS.match(form) is not None
        return form not in self.lexicon.forms

    @cached_property
    def _known_lemmas(self) -> dict[str, set[str]]:
        """By UPOS, as letters."""
        by_upos: dict[str, set[str]] = {}
        for tags, forms in self.lexicon.entries:
            by_upos.setdefault(tags[0], set()).update(filter(None, forms.values()))
        return {upos: set(map(self.words.letters, lemmas)) for upos, lemmas in by_upos.items()}

    @cached_property
    def _plain(self) -> set[str]:
        return {character for character in self.words.alphabet if not character.isdecimal()}
