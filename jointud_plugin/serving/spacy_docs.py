"""From a spaCy Doc to sentences for the model, and from their annotation back to the Doc."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Token

from jointud_plugin.segmentation.layout import WORD
from jointud_plugin.serving.spacy_tokens import readable
from jointud_plugin.ud.sentences import (
    COLUMNS,
    DEPREL,
    FEATS,
    FORM,
    HEAD,
    LEMMA,
    MAX_WORDS,
    UPOS,
    XPOS,
    Row,
    Sentence,
    blank_row,
)

Token.set_extension("ud_words", default=None, force=True)

_ATTRIBUTES = {"lemma": "LEMMA", "upos": "POS", "xpos": "TAG", "feats": "MORPH", "deprel": "DEP"}


@dataclass
class AlignedSentence:
    """A sentence of a Doc, with the token that each of its words is from."""

    start: int
    """Its first token, which may be white space."""
    sentence: Sentence = field(default_factory=lambda: Sentence.from_forms([]))
    token_of_word: list[int] = field(default_factory=list)

    def add(self, token: int, form: str) -> None:
        """Put a word at the end."""
        word = blank_row(str(len(self.token_of_word) + 1), form)
        self.sentence.rows.append(word)
        self.sentence.words.append(word)
        self.token_of_word.append(token)


def read_sentences(
    doc: Doc, sentence_starts: Set[int], token_words: Mapping[tuple[int, int], Sequence[str]]
) -> list[AlignedSentence]:
    """The sentences of `doc`, without its white space.

    Boundaries that `doc` has are kept. Where it leaves one open, a sentence starts at the
    characters in `sentence_starts`. `token_words` has, by their characters, the words of the
    tokens that the model does not read as they are written.
    """
    sentences = [AlignedSentence(0)]
    for token in doc:
        text, start, opens = token.text, token.idx, token.is_sent_start
        forms: Sequence[str] = token_words.get((start, start + len(text))) or [text]
        if not text.isalnum():
            forms = [" ".join(WORD.findall(readable(form))) for form in forms if WORD.search(form)]
        length = len(sentences[-1].token_of_word)
        if opens is None:
            opens = length > 0 and start in sentence_starts
        if (opens and token.i > 0) or length + len(forms) > MAX_WORDS:
            sentences.append(AlignedSentence(token.i))
        for form in forms:
            sentences[-1].add(token.i, form)
    return sentences


def write_annotation(doc: Doc, sentences: list[AlignedSentence], columns: Sequence[str]) -> None:
    """Give the tokens of `doc` the `columns` of their words. Other attributes are left alone."""
    if not len(doc):
        return
    words: list[Row] = []
    heads: list[int] = []
    ends = [*(aligned.start for aligned in sentences[1:]), len(doc)]
    for aligned, end in zip(sentences, ends, strict=True):
        word_of_token = _word_of_token(doc, aligned)
        # White space depends on the word before it or, if there is none, on the first word.
        anchor = next(iter(word_of_token), aligned.start)
        for token in range(aligned.start, end):
            if word := word_of_token.get(token):
                head = int(word[HEAD]) if "head" in columns else 0
                heads.append(aligned.token_of_word[head - 1] if head else token)
                anchor = token
            else:
                word = _white_space(doc[token].text, is_root=token == anchor)
                heads.append(anchor)
            words.append(word)

    values = {
        attribute: _encode(doc, column, [word[COLUMNS.index(column)] for word in words])
        for column, attribute in _ATTRIBUTES.items()
        if column in columns
    }
    if "head" in columns:  # spaCy takes the sentence boundaries from the trees.
        values["HEAD"] = (np.array(heads) - np.arange(len(doc))).astype(np.uint64)
    elif not doc.has_annotation("DEP"):
        opens = np.full(len(doc), -1)
        opens[[aligned.start for aligned in sentences]] = 1
        values["SENT_START"] = opens.astype(np.uint64)
    table: Any = np.column_stack(list(values.values()))
    doc.from_array(list(values), table)


def _word_of_token(doc: Doc, aligned: AlignedSentence) -> dict[int, Row]:
    """The word that stands for each token. A multiword token keeps all its own in `ud_words`."""
    words = aligned.sentence.words
    word_of_token = dict(zip(aligned.token_of_word, words, strict=True))
    if len(word_of_token) == len(words):
        return word_of_token
    words_of_token: dict[int, list[Row]] = {}
    for token, word in zip(aligned.token_of_word, words, strict=True):
        words_of_token.setdefault(token, []).append(word)
    for token, parts in words_of_token.items():
        if len(parts) > 1:
            # With the word nearest the root, the tokens form a tree as the words do.
            merged = list(min(parts, key=lambda word: _depth(word, words)))
            merged[LEMMA] = " ".join(word[LEMMA] for word in parts)
            word_of_token[token] = merged
            doc[token]._.ud_words = [
                {COLUMNS[index]: word[index] for index in (FORM, LEMMA, UPOS, XPOS, FEATS, DEPREL)}
                for word in parts
            ]
    return word_of_token


def _depth(word: Row, words: list[Row]) -> int:
    depth = 0
    while word[HEAD] not in ("0", "_"):
        word, depth = words[int(word[HEAD]) - 1], depth + 1
    return depth


def _white_space(text: str, is_root: bool) -> Row:
    """What spaCy's own pipelines give a token of white space."""
    return ["_", text, text, "SPACE", "_SP", "_", "_", "root" if is_root else "dep", "_", "_"]


def _encode(doc: Doc, column: str, values: list[str]) -> np.ndarray:
    """The numbers by which spaCy knows a column's values."""

    @cache
    def encode(value: str) -> int:
        if column == "upos":
            return POS_IDS.get(value, 0)  # spaCy has room only for the tags of UD.
        if column == "feats":
            return doc.vocab.morphology.add(value)
        if column == "deprel" and value == "root":
            value = "ROOT"  # As spaCy's noun chunks and matchers expect.
        return 0 if column == "xpos" and value == "_" else doc.vocab.strings.add(value)

    return np.fromiter(map(encode, values), np.uint64, len(values))
