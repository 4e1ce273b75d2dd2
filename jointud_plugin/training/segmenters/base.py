"""The interface of an experiment's `segmenter` block."""

from contextlib import AbstractContextManager

from allennlp.common import Registrable

from jointud_plugin.modules.embedders.base import SentenceEmbedder
from jointud_plugin.ud.treebanks import DataPath


class SegmenterTraining(Registrable):
    """Gives a run's folder the files that will split raw text."""

    def running(
        self, run: str, train: DataPath, dev: DataPath | None, embedder: SentenceEmbedder | None
    ) -> AbstractContextManager[None]:
        """Wraps the network's training. Afterwards the run has the files, or has said why not."""
        raise NotImplementedError
