"""Cutting a gold file and a system's output into stretches that hold the same text.

A system that starts from raw text finds its own tokens and sentences, so the two files cannot be
compared sentence by sentence. A stretch ends wherever both end a sentence with the same token.
The official scorer never matches words across such a point, so the counts of the stretches add
up to exactly those of the whole files.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from os.path import commonprefix
from typing import NamedTuple
from unicodedata import normalize

from jointud_plugin.errors import JointUDError, at_line
from jointud_plugin.ud.sentences import FORM, Row, Sentence

_SPACES = re.compile("[ \u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
"""Unicode's category Zs, which the scorer leaves out of forms."""
_QUOTED_TOKENS = 5


class Stretch(NamedTuple):
    """Gold and predicted sentences of the same text: usually one of each."""

    gold: Sequence[Sentence]
    predicted: Sequence[Sentence]
    end: int
    """How many characters of the file, spaces apart, lie before its end."""


def characters_of(token: Row) -> str:
    """What a token adds to the text that is compared: no spaces, and accents written one way."""
    return _SPACES.sub("", normalize("NFD", token[FORM]))


def cut_into_stretches(
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    gold_source: str,
    predicted_source: str | None = None,
) -> list[Stretch]:
    """Pair the sentences, all of which have words. The sources name the files in errors."""
    gold_text = _Text(gold, gold_source)
    predicted_text = _Text(predicted, predicted_source or "the model's output")
    if gold_text.characters != predicted_text.characters:
        raise _mismatch(gold_text, predicted_text, from_file=predicted_source is not None)
    predicted_before = {span: count for count, span in enumerate(predicted_text.last_tokens, 1)}
    cuts = [
        (count, predicted_before[span], span[1])
        for count, span in enumerate(gold_text.last_tokens[:-1], 1)
        if span in predicted_before
    ]
    cuts = [(0, 0, 0), *cuts, (len(gold), len(predicted), len(gold_text.characters))]
    return [
        Stretch(gold[gold_start:gold_stop], predicted[predicted_start:predicted_stop], end)
        for (gold_start, predicted_start, _), (gold_stop, predicted_stop, end) in pairwise(cuts)
    ]


class _Text:
    """The characters of a file's tokens, end to end."""

    def __init__(self, sentences: Sequence[Sentence], source: str) -> None:
        self.sentences, self.source = sentences, source
        self.last_tokens: list[tuple[int, int]] = []
        """Where each sentence's last token starts and ends."""
        texts, end = [], 0
        for sentence in sentences:
            tokens = [token for token, _ in sentence.tokens()]
            forms = list(map(characters_of, tokens))
            if not all(forms):
                line = sentence.line_of(tokens[forms.index("")])
                raise at_line(source, line, "FORM is only white space, which cannot be scored")
            texts.append("".join(forms))
            end += len(texts[-1])
            self.last_tokens.append((end - len(forms[-1]), end))
        self.characters = "".join(texts)

    def locate(self, offset: int) -> tuple[int, str]:
        """The line of the token at `offset`, and a few words to say what is there."""
        ends = [end for _, end in self.last_tokens]
        index = bisect_right(ends, offset)
        if index == len(ends):
            last = self.sentences[-1]
            return last.line_of(last.words[-1]), "ends"
        sentence = self.sentences[index]
        tokens = [token for token, _ in sentence.tokens()]
        token_ends = list(accumulate(len(characters_of(token)) for token in tokens))
        first = bisect_right(token_ends, offset - (ends[index - 1] if index else 0))
        quoted = " ".join(token[FORM] for token in tokens[first : first + _QUOTED_TOKENS])
        return sentence.line_of(tokens[first]), f'has "{quoted[:60]}"'


def _mismatch(gold: _Text, predicted: _Text, from_file: bool) -> JointUDError:
    offset = len(commonprefix([gold.characters, predicted.characters]))
    gold_line, in_gold = gold.locate(offset)
    predicted_line, in_predicted = predicted.locate(offset)
    if not from_file:
        cause = (
            f"the tokens do not spell the text: the file {in_gold} where its text {in_predicted}"
        )
        return at_line(gold.source, gold_line, f"{cause}; correct the `# text` line")
    return at_line(
        predicted.source,
        predicted_line,
        f"the file {in_predicted} where {gold.source}:{gold_line} {in_gold}; "
        "the two may be split differently, but must hold the same text",
    )
