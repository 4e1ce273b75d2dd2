"""What the front page shows of a sentence: its text, its tree and the rows of its table."""

import json
from collections.abc import Mapping
from typing import Any

from jointud_plugin.errors import JointUDError
from jointud_plugin.serving.admission import Job
from jointud_plugin.ud.drawing import DOUBTFUL_BELOW, doubtful_values, draw_tree, is_right_to_left
from jointud_plugin.ud.sentences import DEPS, Sentence, sentences_of
from jointud_plugin.ud.spacing import running_text

MAX_ROWS = 25_000
"""Lines of CoNLL-U in one request. Their drawings are some fifty times as large."""


def draw(parameters: Mapping[str, str]) -> Job:
    """Make the JSON reply for the CoNLL-U in `data`."""
    views: list[dict[str, Any]] = []
    rows = 0
    for sentence in sentences_of(parameters.get("data", ""), "data"):
        rows += sentence.size
        if rows > MAX_ROWS:
            raise JointUDError(f"data: more than the limit of {MAX_ROWS:,} lines to draw")
        views.append(_view(sentence))
        yield
    reply = {"doubtful_below": DOUBTFUL_BELOW, "sentences": views}
    return [json.dumps(reply, ensure_ascii=False).encode()]


def _view(sentence: Sentence) -> dict[str, Any]:
    return {
        "text": "".join(running_text([sentence])).strip(),
        "direction": "rtl" if is_right_to_left(sentence) else "ltr",
        "svg": draw_tree(sentence),
        "rows": [
            {"cells": row[:DEPS], "doubts": doubtful_values(row)}
            for row in sentence.rows
            if len(row) > 1
        ],
    }
