"""The white space between tokens, as MISC records it."""

import re
from collections.abc import Iterable, Iterator

from jointud_plugin.ud.sentences import FORM, MISC, Sentence

SPACE = r"\s\ufeff"
"""For a regular expression's character class. A stray BOM is spacing too."""

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
_SPECIAL = re.compile(rf"[{SPACE}|\\]")
_ODD_SPACING = re.compile(rf"(?! )[{SPACE}]|  ")


def spacing_notes(before: str, token: str, after: str) -> str:
    """MISC for a token, given as it was written, and the white space around it."""
    notes = [] if after else ["SpaceAfter=No"]
    if after not in ("", " "):
        notes.append(f"SpacesAfter={_escape(after)}")
    if before:
        notes.append(f"SpacesBefore={_escape(before)}")
    if _ODD_SPACING.search(token):
        notes.append(f"SpacesInToken={_escape(token)}")
    return "|".join(notes) or "_"


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], rf"\u{ord(found[0]):04X}"), text)


def running_text(sentences: Iterable[Sentence]) -> Iterator[str]:
    """A gold file's text: sentences joined by spaces, with a blank line between paragraphs."""
    for index, sentence in enumerate(sentences):
        if index:
            opens = any(re.match(r"#\s*new(par|doc)\b", line) for line in sentence.comments())
            yield "\n\n" if opens else " "
        yield text_comment(sentence) or _from_tokens(sentence)
    yield "\n"


def text_comment(sentence: Sentence) -> str:
    texts = (re.match(r"#\s*text\s*=(.*)", comment) for comment in sentence.comments())
    return next((text[1].strip() for text in texts if text), "")


def _from_tokens(sentence: Sentence) -> str:
    return "".join(
        token[FORM] + ("" if "SpaceAfter=No" in token[MISC].split("|") else " ")
        for token, _ in sentence.tokens()
    ).rstrip()
