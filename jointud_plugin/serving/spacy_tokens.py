"""A model's tokens and sentences as spaCy's, with the text unchanged."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from spacy.tokens import Doc
from spacy.vocab import Vocab

from jointud_plugin.documents.offsets import offsets_of
from jointud_plugin.ud.sentences import FORM

if TYPE_CHECKING:
    from jointud_plugin.annotation.annotator import Annotator

_UNREADABLE = re.compile("[\0\ud800-\udfff]")


class Token(NamedTuple):
    """A token as the model's segmenter found it."""

    start: int
    end: int
    opens_sentence: bool
    words: list[str] | None
    """What the model reads, if not the text: `de le` for `du`, or a word without its line break."""


def readable(text: str) -> str:
    """`text` at the same length, with a stand-in for what a Doc may hold but CoNLL-U may not."""
    return _UNREADABLE.sub("\ufffd", text)


def segment(annotator: Annotator, text: str) -> Iterator[Token]:
    """The tokens of `text`. A multiword token is cut up if its words spell it, as in `don't`."""
    for sentence in annotator.with_options(offsets=True).split([readable(text)], "text"):
        for position, (row, words) in enumerate(sentence.tokens()):
            place = offsets_of(row)
            assert place is not None
            start, end = map(int, place)
            forms = [word[FORM] for word in words]
            if len(forms) == 1:
                is_as_written = forms[0] == text[start:end]
                yield Token(start, end, position == 0, None if is_as_written else forms)
            else:
                yield from _cut(text, Token(start, end, position == 0, forms), forms)


def _cut(text: str, token: Token, forms: list[str]) -> Iterator[Token]:
    spelled, written = "".join(forms), text[token.start : token.end]
    if len(spelled) != len(written) or spelled.casefold() != written.casefold():
        yield token
        return
    start = token.start
    for form in forms:
        yield Token(start, start + len(form), token.opens_sentence and start == token.start, None)
        start += len(form)


def make_doc(vocab: Vocab, text: str, tokens: list[Token]) -> Doc:
    """A Doc of `tokens`, with sentence boundaries.

    As in spaCy's own tokenizer, white space other than one space after a token is a token too.
    """
    orths: list[str] = []
    spaces: list[bool] = []
    opens: list[bool] = []
    position = 0
    for start, end, opens_sentence, _ in [*tokens, Token(len(text), len(text), False, None)]:
        is_first = position == 0
        if position < start:
            orths.append(text[position:start])
            spaces.append(False)
            opens.append(is_first)
        if start < end:
            # White space before the first sentence is a part of it.
            opens.append(not orths if is_first else opens_sentence)
            orths.append(text[start:end])
            spaces.append(text.startswith(" ", end))
            position = end + spaces[-1]
    return Doc(vocab, orths, spaces, sent_starts=list(opens))
