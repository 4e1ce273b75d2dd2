"""What the decoders that write a lemma letter by letter have in common."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from jointud_plugin.coding.edits import Guesses
from jointud_plugin.coding.spelled import SpelledLemmas, read_spelled
from jointud_plugin.coding.words import PADDING, WordCoder
from jointud_plugin.modules.head import to_arrays
from jointud_plugin.modules.lemmas.base import LemmaInput

END = PADDING
"""Ends a lemma, and stands before its first character."""

Step = Callable[[int, Tensor, Tensor], Tensor]
"""From the step's number, the A words still being written and their last symbols (A), to the
log-probabilities (A, symbols) of the next. One past the alphabet copies a place in the form."""


def padded(coder: WordCoder, texts: Sequence[str]) -> np.ndarray:
    """The characters' ids (W, longest + 1), each text followed by `END` to the end of its row."""
    width = max(map(len, texts)) + 1
    return coder.character_ids("".join(t.ljust(width, "\0") for t in texts)).reshape(-1, width)


def step_limits(lengths: Tensor) -> Tensor:
    """For forms of these lengths, after how many steps a lemma that has not ended is given up."""
    return 3 * lengths + 16


def write_greedily(coder: WordCoder, words: LemmaInput, step: Step) -> Guesses:
    """Write each lemma by taking the likeliest symbol of every `step`."""
    limits = step_limits(words.spelling.lengths)
    active = torch.arange(len(limits), device=limits.device)
    symbols = torch.full_like(active, END)
    written = active.new_full((len(limits), int(limits.max())), END)
    totals = torch.zeros(len(limits), device=limits.device)
    for number in range(written.size(1)):
        best, symbols = step(number, active, symbols).max(dim=1)
        written[active, number] = symbols
        totals[active] += best
        going = symbols != END
        failed = going & (limits[active] == number + 1)
        written[active[failed]] = END
        active, symbols = active[going & ~failed], symbols[going & ~failed]
        if not len(active):
            break
    return read_spelled(
        coder, words.texts, to_arrays(SpelledLemmas(written[:, : number + 1], totals.exp()))
    )
