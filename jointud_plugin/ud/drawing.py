"""A sentence's dependency tree as SVG, for web pages, reports and notebooks.

A drawing has no style sheet, script or `id`, so any number of them can stand in one page. Its
ordinary strokes and text take the colour of the text around it.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from html import escape
from typing import NamedTuple

from jointud_plugin.ud.sentences import (
    COLUMNS,
    DEPREL,
    FORM,
    HEAD,
    ID,
    LEMMA,
    MISC,
    UPOS,
    Row,
    Sentence,
)

DOUBTFUL_BELOW = 0.8
"""A value with a lower probability is marked as doubtful."""

_DOUBT_COLOUR = "#b85c00"
_MARK_COLOUR = "#d6204b"
_LONGEST_TEXT = 40
"""Characters. What is cut off is still in the word's tooltip."""

# In pixels.
_FORM_SIZE = 16
_NOTE_SIZE = 12
_LINE_HEIGHT = 18
_LEVEL_HEIGHT = 22
_WORD_GAP = 14
_MARGIN = 6
_CORNER = 8
_LABEL_REACH = 120
"""A long arc has its label this near its dependent, so that the two are on the screen together."""
_BESIDE_ARROW = 7
"""Arcs leave a word this far from its middle, where the arc from its own head arrives."""

_PROBABILITY = re.compile(r"(?:^|\|)(Lemma|Upos|Xpos|Feats|Head|Deprel)Prob=([01](?:\.[0-9]+)?)")
_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class _Arc(NamedTuple):
    """A head and its dependent, as indices into a sentence's words."""

    head: int
    dependent: int


def draw_tree(sentence: Sentence, *, marked: Collection[int] = ()) -> str:
    """The words of `sentence` with their UPOS, lemmas and arcs, as one `<svg>` element.

    `marked` holds the IDs of words to highlight, each with the arc from its head. Values that
    the `*Prob` notes in MISC make doubtful get a colour and a question mark, or a dashed arc.
    """
    words = sentence.words
    doubts = [doubtful_values(word) for word in words]
    index_of = {word[ID]: index for index, word in enumerate(words)}
    arcs = [
        _Arc(index_of[word[HEAD]], index)
        for index, word in enumerate(words)
        if word[HEAD] in index_of and word[HEAD] != word[ID]
    ]
    roots = [_Arc(index, index) for index, word in enumerate(words) if word[HEAD] == "0"]
    levels = _arc_levels(arcs, len(words))
    levels |= dict.fromkeys(roots, max(levels.values(), default=0) + 1)
    columns = [FORM, *(note for note in (UPOS, LEMMA) if any(word[note] != "_" for word in words))]

    middles, width = _word_middles(words, columns, arcs)
    if is_right_to_left(sentence):
        middles = [width - middle for middle in middles]
    floor = _MARGIN + (max(levels.values()) * _LEVEL_HEIGHT + _LINE_HEIGHT if levels else 0)
    bottom = floor + len(columns) * _LINE_HEIGHT + _MARGIN

    is_marked = [number in marked for number in range(1, len(words) + 1)]
    parts = []
    # Arcs from one head share a stem, so the highlighted ones are drawn last, on top.
    for arc in sorted(levels, key=lambda arc: is_marked[arc.dependent]):
        head, index = arc
        place = middles[head], middles[index], floor - levels[arc] * _LEVEL_HEIGHT, floor
        parts.append(_draw_arc(words[index], doubts[index], is_marked[index], *place))
    for index, word in enumerate(words):
        parts.append(
            _draw_word(word, doubts[index], is_marked[index], columns, middles[index], floor)
        )
    brackets = list(_draw_multiword_tokens(sentence, middles, bottom))
    height = bottom + (_LINE_HEIGHT + 2 * _MARGIN if brackets else 0)
    description = _escaped(" ".join(word[FORM] for word in words))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="tree" role="img" '
        f'aria-label="Tree of: {description}" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif" '
        f'font-size="{_NOTE_SIZE}" text-anchor="middle" fill="currentColor">'
        f"{''.join(parts + brackets)}</svg>"
    )


def doubtful_values(word: Row) -> dict[str, float]:
    """The probability of each doubtful value of a word, by the name of its column."""
    return {
        column.lower(): float(probability)
        for column, probability in _PROBABILITY.findall(word[MISC])
        if float(probability) < DOUBTFUL_BELOW
    }


def is_right_to_left(sentence: Sentence) -> bool:
    """Whether most words are in a script such as Arabic or Hebrew."""
    directions = Counter(_direction(word[FORM]) for word in sentence.words)
    return directions["rtl"] > directions["ltr"]


def _direction(text: str) -> str | None:
    """That of the first letter, as HTML's `dir="auto"` has it."""
    for kind in map(unicodedata.bidirectional, text):
        if kind in ("L", "R", "AL"):
            return "ltr" if kind == "L" else "rtl"
    return None


def _arc_levels(arcs: list[_Arc], word_count: int) -> dict[_Arc, int]:
    """How high each arc goes: one level above the shorter arcs that it covers or crosses."""
    level_after_word = [0] * word_count
    levels = {}
    for arc in sorted(arcs, key=lambda arc: abs(arc.head - arc.dependent)):
        first, last = sorted(arc)
        levels[arc] = max(level_after_word[first:last]) + 1
        level_after_word[first:last] = [levels[arc]] * (last - first)
    return levels


def _word_middles(words: list[Row], columns: list[int], arcs: list[_Arc]) -> tuple[list[int], int]:
    """Where the middle of each word is, with room for every label; and the whole width."""
    arcs_ending_at = defaultdict(list)
    for arc in arcs:
        arcs_ending_at[max(arc)].append(arc)
    middles: list[int] = []
    edge = _MARGIN
    for index, word in enumerate(words):
        shown = [*columns, DEPREL] if word[HEAD] == "0" else columns
        half = (max(_width(word, column) for column in shown) + _WORD_GAP) // 2
        label_ends = [
            middles[min(arc)] + _width(words[arc.dependent], DEPREL) + 2 * _CORNER + _BESIDE_ARROW
            for arc in arcs_ending_at[index]
        ]
        middles.append(max([edge + half, *label_ends]))
        edge = middles[-1] + half
    return middles, edge + _MARGIN


def _width(word: Row, column: int) -> int:
    """A generous guess at a value's width in pixels, since the reader's font is not known."""
    ems = sum(map(_ems, _shortened(word[column])))
    return round(ems * (_FORM_SIZE if column == FORM else _NOTE_SIZE))


def _ems(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%":
        return 1
    return 0.6 if character.islower() else 0.75


def _draw_arc(
    word: Row, doubts: dict[str, float], marked: bool, start: int, end: int, top: int, floor: int
) -> str:
    """The arc to `word`, which is at `end`. A root's comes straight down."""
    if start == end:
        path = f"M{end} {top}"
    else:
        sign = 1 if end > start else -1
        start += sign * _BESIDE_ARROW
        corner = sign * _CORNER
        path = (
            f"M{start} {floor}V{top + _CORNER}q0 {-_CORNER} {corner} {-_CORNER}"
            f"H{end - corner}q{corner} 0 {corner} {_CORNER}"
        )
    colour = _MARK_COLOUR if marked else _DOUBT_COLOUR if "head" in doubts else "currentColor"
    style = ' stroke-width="2.5"' if marked else ""
    if "head" in doubts:
        style += ' stroke-dasharray="4 3"'
    elif not marked:
        style += ' stroke-opacity=".6"'
    reach = max(_LABEL_REACH, _width(word, DEPREL))
    label_x = min(max((start + end) // 2, end - reach), end + reach)
    label = _draw_value(word, DEPREL, doubts, marked, label_x, top - 4)
    return (
        f'<g class="{"arc marked" if marked else "arc"}">'
        f'<path d="{path}V{floor - 6}" fill="none" stroke="{colour}"{style}/>'
        f'<path d="M{end} {floor}l-3.5 -7h7z" fill="{colour}"/>{label}</g>'
    )


def _draw_word(
    word: Row, doubts: dict[str, float], marked: bool, columns: list[int], middle: int, top: int
) -> str:
    """A word's values one under another, with all its columns in a tooltip."""
    tooltip = "\n".join(
        f"{name.upper()}: {value}"
        + (f" (probability {doubts[name]:.0%})" if name in doubts else "")
        for name, value in zip(COLUMNS[: DEPREL + 1], word, strict=False)
        if value != "_"
    )
    values = "".join(
        _draw_value(
            word, column, doubts, marked and column == FORM, middle, top + line * _LINE_HEIGHT
        )
        for line, column in enumerate(columns, 1)
    )
    return f'<g class="word"><title>{_escaped(tooltip)}</title>{values}</g>'


def _draw_value(
    word: Row, column: int, doubts: dict[str, float], marked: bool, x: int, y: int
) -> str:
    text = word[column]
    if text == "_" and column != FORM:
        return ""
    is_doubtful = COLUMNS[column] in doubts
    style = {FORM: f' font-size="{_FORM_SIZE}"', LEMMA: ' font-style="italic"'}.get(column, "")
    if marked:
        style += f' fill="{_MARK_COLOUR}" font-weight="600"'
    elif is_doubtful:
        style += f' fill="{_DOUBT_COLOUR}" class="doubtful"'
    elif column in (UPOS, LEMMA):
        style += ' opacity=".75"'
    return _draw_text(_shortened(text) + "?" * is_doubtful, x, y, style)


def _draw_multiword_tokens(sentence: Sentence, middles: list[int], top: int) -> Iterator[str]:
    """A bracket under the words of each multiword token, with the token as it was written."""
    for token, words in sentence.tokens():
        if len(words) > 1:
            start, end = (middles[int(word[ID]) - 1] for word in (words[0], words[-1]))
            yield (
                f'<g class="token"><path d="M{start} {top}v5H{end}v-5" fill="none" '
                'stroke="currentColor" stroke-opacity=".6"/>'
                f"{_draw_text(_shortened(token[FORM]), (start + end) // 2, top + _LINE_HEIGHT)}</g>"
            )


def _draw_text(text: str, x: int, y: int, style: str = "") -> str:
    direction = ' direction="rtl"' if _direction(text) == "rtl" else ""
    return f'<text x="{x}" y="{y}"{style}{direction}>{_escaped(text)}</text>'


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"


def _escaped(text: str) -> str:
    return escape(_NOT_IN_XML.sub("\ufffd", text))
