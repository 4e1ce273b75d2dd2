"""Which segmenter an experiment asks for."""

from allennlp.common import Params

from jointud_plugin.training.segmenters import network  # noqa: F401  It registers itself.
from jointud_plugin.training.segmenters.base import SegmenterTraining
from jointud_plugin.training.segmenters.udpipe import UDPipeTraining


def segmenter_training(experiment: Params) -> SegmenterTraining | None:
    """Take the `udpipe` and `segmenter` blocks out of `experiment`. UDPipe's goes first."""
    udpipe, segmenter = (experiment.pop(name, None) for name in ("udpipe", "segmenter"))
    if udpipe not in (None, False):
        return UDPipeTraining.from_params(udpipe)
    return None if segmenter in (None, False) else SegmenterTraining.from_params(segmenter)
