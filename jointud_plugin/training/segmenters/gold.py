"""A treebank as running text, and the tokens that a segmenter should find in it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from jointud_plugin.segmentation.atoms import Atoms, find_atoms
from jointud_plugin.segmentation.word_rules import NEW_TOKEN, NEW_WORD
from jointud_plugin.ud.guidelines import universal
from jointud_plugin.ud.sentences import DEPREL, FORM, HEAD, ID, MISC, UPOS, Row, Sentence
from jointud_plugin.ud.spacing import text_comment

NO_SPACING = "the data has neither `# text` nor SpaceAfter=No to learn spacing from"


class GoldToken(NamedTuple):
    """A surface token or, where a treebank splits inside an atom, the tokens that share it."""

    form: str
    spaced: bool = True
    """Whether a space follows."""
    upos: str = "_"
    role: str = "_"
    """Its relation, and on which side its head and the sentence's root are."""
    parts: str = ""
    """If it is to be split: its parts, between `NEW_WORD`s or `NEW_TOKEN`s."""


GoldSentence = list[GoldToken]
Paragraph = list[GoldSentence]


class GoldText(NamedTuple):
    """Paragraphs as atoms, and their T tokens."""

    atoms: Atoms
    tokens: list[GoldToken]
    last_atoms: np.ndarray
    """(T): the atom in which each token ends."""
    sentence_ends: np.ndarray
    """The tokens that end a sentence."""

    @classmethod
    def of(cls, paragraphs: Iterable[Paragraph]) -> GoldText:
        """Write out the paragraphs, and find their atoms."""
        tokens: list[GoldToken] = []
        sentence_ends, paragraph_ends = [], []
        for paragraph in paragraphs:
            for sentence in paragraph:
                tokens += sentence
                sentence_ends.append(len(tokens) - 1)
            tokens[-1] = tokens[-1]._replace(spaced=True)
            paragraph_ends.append(len(tokens) - 1)
        written = [token.form + " " * token.spaced for token in tokens]
        ends = np.array(list(accumulate(map(len, written))))
        atoms = find_atoms("".join(written), ends[paragraph_ends].tolist())
        return cls(atoms, tokens, atoms.before(ends), np.array(sentence_ends))

    def ends_token(self) -> np.ndarray:
        """(A): whether a token ends with each atom."""
        return np.bincount(self.last_atoms.clip(0), minlength=len(self.atoms)) > 0


def gold_sentences(sentences: Sequence[Sentence]) -> list[GoldSentence]:
    """The sentences as tokens, none of which ends inside an atom."""
    if not (gold := list(map(_tokens, sentences))):
        return []
    text = GoldText.of([sentence] for sentence in gold)
    ends = np.cumsum([len(token.form) + token.spaced for token in text.tokens])
    is_inside_atom = iter((text.atoms.ends[text.last_atoms] > ends).tolist())
    merged: list[GoldSentence] = []
    for sentence in gold:
        tokens: GoldSentence = []
        merged.append(tokens)
        continues = False
        for token in sentence:
            tokens.append(_merge(tokens.pop(), token) if continues else token)
            continues = next(is_inside_atom)
    return merged


def _merge(first: GoldToken, second: GoldToken) -> GoldToken:
    parts = (first.parts if NEW_TOKEN in first.parts else first.form) + NEW_TOKEN + second.form
    return first._replace(form=first.form + second.form, spaced=second.spaced, parts=parts)


def _tokens(sentence: Sentence) -> GoldSentence:
    tokens = list(sentence.tokens())
    spacing = token_spacing(sentence, [token for token, _ in tokens])
    root = next((int(word[ID]) for word in sentence.words if word[HEAD] == "0"), 0)
    return [
        GoldToken(
            token[FORM],
            spaced,
            words[0][UPOS],
            _role(words[0], root),
            NEW_WORD.join(word[FORM] for word in words) if len(words) > 1 else "",
        )
        for (token, words), spaced in zip(tokens, spacing, strict=True)
    ]


def _role(word: Row, root: int) -> str:
    """To tell these, a network must notice whether a clause is complete."""
    if word[DEPREL] == "_" or not word[HEAD].isdecimal():
        return "_"
    sides = (">" if other > int(word[ID]) else "<" for other in (int(word[HEAD]), root))
    return universal(word[DEPREL]) + "".join(sides)


def token_spacing(sentence: Sentence, tokens: Sequence[Row]) -> list[bool]:
    """Whether a space follows each of `tokens`: by `# text` where that shows it, else by MISC."""
    text, spacing = text_comment(sentence), []
    for token in tokens:
        spaced = "SpaceAfter=No" not in token[MISC].split("|")
        text = text.removeprefix(token[FORM]) if text.startswith(token[FORM]) else ""
        spacing.append(text[0].isspace() if text else spaced)
        text = text.lstrip()
    return spacing


def shows_spacing(sentences: Iterable[Sentence]) -> bool:
    """Whether the sentences say anything of where their visible text had spaces."""
    return any(
        (text_comment(sentence) or "SpaceAfter=No" in str(sentence))
        and len(find_atoms(" ".join(word[FORM] for word in sentence.words)))
        for sentence in sentences
    )
