"""The interface of an experiment's `segmenter` block."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from allennlp.common import Registrable

from jointud_plugin.modules.embedders.base import SentenceEmbedder
from jointud_plugin.ud.treebanks import DataPath


class SegmenterJob(NamedTuple):
    """What a run has for its segmenter to learn from."""

    run: str
    """The run's folder."""
    train: DataPath
    dev: DataPath | None
    embedder: SentenceEmbedder | None
    taught: Sequence[str]
    """Files of sentences that a teacher has split and labelled."""


class SegmenterTraining(Registrable):
    """Gives a run's folder the files that will split raw text."""

    def running(self, job: SegmenterJob) -> AbstractContextManager[None]:
        """Wraps the network's training. Afterwards the run has the files, or has said why not."""
        raise NotImplementedError
