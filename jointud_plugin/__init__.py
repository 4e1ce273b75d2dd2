"""JointUD: lemmas, tags, features and trees for Universal Dependencies."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from jointud_plugin.errors import JointUDError

if TYPE_CHECKING:
    from jointud_plugin.annotation.annotator import Annotator
    from jointud_plugin.documents.document import Document

__all__ = ["Annotator", "Document", "JointUDError"]

# These libraries would report to their makers. Each reads its variable once, as it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> Any:
    # Imported on demand, so that a command can configure NumPy before it loads.
    if name == "Annotator":
        return import_module("jointud_plugin.annotation.annotator").Annotator
    if name == "Document":
        return import_module("jointud_plugin.documents.document").Document
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# AllenNLP loads a plugin by importing it. Anyone else is spared AllenNLP's start-up.
if "allennlp" in sys.modules:
    import_module("jointud_plugin.plugin")
