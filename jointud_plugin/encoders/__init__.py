"""A pretrained transformer's view of words, computed without torch.

The way of the data: `pieces` cuts sentences into windows of word pieces, `exported` runs the
transformer's graph on them, and `pooling` turns the pieces' states into the words' features.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jointud_plugin.encoders.exported import ExportedEncoder

GRAPH = "encoder.onnx"
PIECES = "encoder-pieces.bin"
TOKENIZER = "encoder-tokenizer.json"
SETTINGS = "encoder-settings.json"
MEMBERS = (GRAPH, PIECES, TOKENIZER, SETTINGS)
"""An exported encoder's files, among an archive's own."""


def open_encoder(files: Mapping[str, bytes]) -> ExportedEncoder | None:
    """The encoder among an archive's own files, if there is one."""
    if GRAPH not in files:
        return None
    # Models without an encoder do not wait for `tokenizers` to be imported.
    from jointud_plugin.encoders.exported import ExportedEncoder

    return ExportedEncoder(files)
