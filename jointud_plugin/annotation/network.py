"""Running a network, be it the torch model or its exported graphs, over some sentences."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Protocol

from jointud_plugin.coding.batches import Batch, batches
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import Scores
from jointud_plugin.tasks.scheme import Scheme
from jointud_plugin.ud.sentences import Row


class Network(Protocol):
    """What annotation needs of a network."""

    scheme: Scheme
    batch_words: int
    """The size of batch, padding included, that runs fastest."""

    def workers(self, threads: int) -> int:
        """Use `threads` cores, and say how many batches should be under way at once."""

    def score(self, batches: Sequence[Batch], style: str = "") -> Iterator[Scores]:
        """Runs each batch when it is asked for. Safe to call from several threads."""


def analyse(
    network: Network,
    sentences: Batch,
    *,
    style: str = "",
    given: Sequence[Sequence[Row]] = (),
    probabilities: bool = False,
    max_sentences: int | None = None,
) -> tuple[list[int], Analysis]:
    """Sort one or more sentences by length, run them in batches, and decode the scores.

    Gives the indices of the sentences in their sorted order, and the analysis of their words in
    that order. `style` is one of the scheme's, or else stands for the default. `given` has each
    sentence's rows, if the analysis must agree with their values.
    """
    scheme, lengths = network.scheme, list(map(len, sentences))
    style = scheme.known_style(style)
    order = sorted(range(len(sentences)), key=lengths.__getitem__)
    cuts = list(batches(order, lengths, network.batch_words, max_sentences))
    forms = [[sentences[index] for index in cut] for cut in cuts]
    blank = [
        Analysis(
            forms=list(chain.from_iterable(batch)),
            lengths=list(map(len, batch)),
            style=style,
            given_rows=[row for index in cut for row in given[index]] if given else (),
            wants_probabilities=probabilities,
        )
        for cut, batch in zip(cuts, forms, strict=True)
    ]
    return order, scheme.decode(blank, network.score(forms, style))
