"""The one view of characters that the segmenter, the tagger and the lemmatizer share.

Typography is taken away: `”ﬁna”` is seen as `"fina"`. FORM always stays as it came.
"""

import re
from collections.abc import Callable
from unicodedata import category, decomposition, is_normalized, normalize

_TYPED_AS = {
    **dict.fromkeys("“”„‟«»〝〞〟＂", '"'),
    **dict.fromkeys("‘’‚‛‹›", "'"),
    **dict.fromkeys("\u2010\u2011", "-"),
    "…": "...",
}
_GLYPH_VARIANTS = ("<wide>", "<narrow>", "<small>", "<vertical>", "<font>", "<noBreak>")
_LETTER_VARIANTS = ("<compat>", "<initial>", "<medial>", "<final>", "<isolated>")
# These patterns are seldom needed, and compiling them would slow every start.
_HANGUL_LETTERS = "[\u3131-\u318e]"
_MEANINGFUL_FORMAT = "[\u200c\u200d\u0600-\u08ff\u180e\U00011000-\U00013fff\U000e0020-\U000e007f]"
_ARABIC_LETTER_MARK = "\u061c"
_JOINING = "\u0600-\u109f\u1780-\u18af\u2190-\u2bff\ufe0f\U0001f000-\U0001faff"
_IDLE_JOINERS = f"(?<![{_JOINING}\u200c\u200d])[\u200c\u200d]+"
"""They mean something only in the scripts from Arabic to Burmese, and within emoji."""
_AMBIGUOUS_SIGNS = frozenset("%‰&#@§*/\\°№•")
_STAND_INS = {"Pd": "-", "Ps": "(", "Pe": ")"}
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_])- (?=[^\W\d_])")
"""A word that was hyphenated at the end of a line."""


class Remembered[Key, Value](dict[Key, Value]):
    """A table that computes each value when it is first asked for, up to `limit` of them."""

    def __init__(self, compute: Callable[[Key], Value], limit: int = 1 << 17) -> None:
        super().__init__()
        self._compute, self._limit = compute, limit

    def __missing__(self, key: Key) -> Value:
        if len(self) >= self._limit:
            self.clear()
        self[key] = value = self._compute(key)
        return value


def plain_character(character: str) -> str:
    """What one character is seen as: itself, other characters, or nothing if it is invisible."""
    kind = category(character)
    if kind == "Cf":
        meaningful = re.match(_MEANINGFUL_FORMAT, character) and character != _ARABIC_LETTER_MARK
        return character if meaningful else ""
    # Not all of NFKC: `m²` and `½` are no mere shapes of `m2` and `1/2`.
    variant = decomposition(character).partition(" ")[0]
    is_letter = kind in ("Lu", "Ll", "Lt", "Lo") and not re.match(_HANGUL_LETTERS, character)
    if variant in _GLYPH_VARIANTS or (is_letter and variant in _LETTER_VARIANTS):
        character = normalize("NFKC", character)
    return _TYPED_AS.get(character, character)


_PLAIN: Remembered[int, str] = Remembered(lambda point: plain_character(chr(point)))


def is_plain_word(form: str) -> bool:
    """Whether `form` is letters that `plain` leaves alone. Most words are, and this is quick."""
    return form.isalpha() and is_normalized("NFKC", form)


def plain(form: str) -> str:
    """`form`, which is in NFC, without its typography. One of nothing else stays as it is."""
    if is_plain_word(form):
        return form
    seen = form
    if not form.isascii() and not (seen := form.translate(_PLAIN)).isprintable():
        seen = re.sub(_IDLE_JOINERS, "", seen)
    if "- " in seen:
        seen = _BROKEN_WORD.sub("", seen)
    return form if seen == form else normalize("NFC", seen).strip() or form


def universal_tag(form: str) -> str:
    """PUNCT or SYM for signs that are that in any treebank; otherwise empty."""
    if form[0].isalnum() or not _AMBIGUOUS_SIGNS.isdisjoint(form):
        return ""
    kinds = {category(character) for character in plain(form)} - {"Mn", "Me", "Cf", "Sk"}
    return "SYM" if kinds == {"So"} else "PUNCT" if {kind[0] for kind in kinds} == {"P"} else ""


def stand_in(sign: str) -> str:
    """The common sign that is most like a rare one, or else `sign` itself."""
    return _STAND_INS.get(category(sign), sign)
