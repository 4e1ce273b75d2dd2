"""The white space between tokens, as MISC records it."""

import re
from collections.abc import Iterable, Iterator

from jointud_plugin.ud.sentences import FORM, MISC, Row, Sentence

SPACE = r"\s\ufeff"
"""For a regular expression's character class. A stray BOM is spacing too."""

_ESCAPES = {" ": r"\s", "\t": r"\t", "\r": r"\r", "\n": r"\n", "|": r"\p", "\\": "\\\\"}
_SPECIAL = re.compile(rf"[{SPACE}|\\]")
_ODD_SPACING = re.compile(rf"(?! )[{SPACE}]|  ")
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\(?:u[0-9A-F]{4}|.)")
_WITHOUT_SPACES = "[\u3001-\u312f\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
"""Chinese and Japanese. Thai and its neighbours do put spaces between sentences.
It is compiled when first used, since that takes a hundredth of a command's start."""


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


def spacing_of(token: Row) -> tuple[str, str, str]:
    """What `spacing_notes` was given for a token: the space before, the token, the space after."""
    notes = dict(note.partition("=")[::2] for note in token[MISC].split("|"))
    after = "" if notes.get("SpaceAfter") == "No" else _unescape(notes.get("SpacesAfter", " "))
    written = _unescape(notes.get("SpacesInToken", "")) or token[FORM]
    return _unescape(notes.get("SpacesBefore", "")), written, after


def end_document(last_sentence: Sentence) -> None:
    """Note that a text ends without white space as an empty `SpacesAfter=`.

    UD does not allow `SpaceAfter=No` before another document.
    """
    *_, (token, _) = last_sentence.tokens()
    token[MISC] = token[MISC].replace("SpaceAfter=No", "SpacesAfter=", 1)


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ESCAPES.get(match[0], rf"\u{ord(match[0]):04X}"), text)


def _unescape(note: str) -> str:
    return _ESCAPE.sub(lambda match: _UNESCAPES.get(match[0]) or chr(int(match[0][2:], 16)), note)


def running_text(sentences: Iterable[Sentence]) -> Iterator[str]:
    """A gold file's text, with a blank line between paragraphs.

    A space follows a sentence unless it ends in `SpaceAfter=No` or its script has no spaces.
    """
    space = None
    for sentence in sentences:
        if space is not None:
            opens = any(re.match(r"#\s*new(par|doc)\b", line) for line in sentence.comments())
            if opens or space:
                yield "\n\n" if opens else space
        tokens = [token for token, _ in sentence.tokens()]
        if text := text_comment(sentence) or _from_tokens(tokens):
            yield text
        space = "" if _is_unspaced(text) or (tokens and _joins_next(tokens[-1])) else " "
    yield "\n"


def text_comment(sentence: Sentence) -> str:
    """What the sentence's `# text` says; empty if it has none."""
    texts = (re.match(r"#\s*text\s*=(.*)", comment) for comment in sentence.comments())
    return next((text[1].strip() for text in texts if text), "")


def _is_unspaced(text: str) -> bool:
    return len(re.findall(_WITHOUT_SPACES, text)) > 3 * text.count(" ")


def _joins_next(token: Row) -> bool:
    return "SpaceAfter=No" in token[MISC].split("|")


def _from_tokens(tokens: list[Row]) -> str:
    return "".join(token[FORM] + ("" if _joins_next(token) else " ") for token in tokens).rstrip()
