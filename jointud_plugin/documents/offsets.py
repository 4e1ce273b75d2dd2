"""Where each token is in its document, as UDPipe writes it: `TokenRange=start:end` in MISC."""

import re
from collections.abc import Iterable

from jointud_plugin.ud.sentences import FORM, MISC, Row, Sentence
from jointud_plugin.ud.spacing import spacing_of

_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]{1,18}):([0-9]{1,18})(?:\||$)")
_USUAL_GAPS = {"_": 1, "SpaceAfter=No": 0}


def add_offsets(sentences: Iterable[Sentence], position: int) -> None:
    """Note the range of each token of a passage that starts at `position`, from its spacing."""
    for sentence in sentences:
        for token, _ in sentence.tokens():
            written, gap = token[FORM], _USUAL_GAPS.get(token[MISC])
            if gap is None:
                before, written, after = spacing_of(token)
                position, gap = position + len(before), len(after)
            end = position + len(written)
            note = f"TokenRange={position}:{end}"
            token[MISC] = note if token[MISC] == "_" else f"{token[MISC]}|{note}"
            position = end + gap


def offsets_of(token: Row) -> tuple[str, str] | None:
    """The start and the end that a token's MISC notes, if it does."""
    noted = _RANGE.search(token[MISC])
    return (noted[1], noted[2]) if noted else None
