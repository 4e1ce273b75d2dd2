"""`--from-model`: continuing from a trained model, with new words, characters and labels."""

import io
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Optional

import torch
from allennlp.data import Instance, Vocabulary

from jointud_plugin import archive
from jointud_plugin.errors import JointUDError
from jointud_plugin.model import JointUD
from jointud_plugin.modules.inventory import ANALYSES


@Vocabulary.register("from_model", constructor="from_model")
class ContinuedVocabulary(Vocabulary):
    @classmethod
    def from_model(
        cls,
        instances: Iterable[Instance],
        model: str,
        min_count: Optional[dict[str, int]] = None,
        max_vocab_size: Optional[dict[str, int]] = None,
    ) -> Vocabulary:
        """The model's entries keep their ids, so its weights are the first rows of the new ones."""
        files = archive.read_archive(model, lambda name: name != "weights.th")
        with tempfile.TemporaryDirectory() as folder:
            for name, data in files.items():
                if name.startswith("vocabulary/"):
                    Path(folder, Path(name).name).write_bytes(data)
            old = Vocabulary.from_files(folder)
        new, vocabulary = (
            Vocabulary.from_instances(instances, min_count, max_vocab_size),
            Vocabulary(),
        )
        # No weights go with the analyses. The new data's come first, so that its lemmas win.
        vocabulary.add_tokens_to_namespace(
            list(new.get_token_to_index_vocabulary(ANALYSES)), ANALYSES
        )
        vocabulary.extend_from_vocab(old)
        vocabulary.extend_from_vocab(new)
        return vocabulary


@torch.no_grad()
def copy_weights(path: str, model: JointUD) -> None:
    """Heads may be added or left out. The parts that both models have must be of one shape."""
    try:
        weights = io.BytesIO(archive.read_archive(path)["weights.th"])
        old = torch.load(weights, map_location="cpu", weights_only=True)
    except JointUDError:
        raise
    except Exception as error:  # Whatever a broken file makes torch raise.
        raise archive.damaged(path, error) from error
    for name, new in model.state_dict().items():
        source = old.get(name)
        if source is None and not name.startswith(("network.encoder", "network.words.characters")):
            continue
        # Labels and words add rows; a CRF's transitions gain columns too.
        fixed = slice(2 if name.endswith("transitions") else 1, None)
        if source is None or len(source) > len(new) or source.shape[fixed] != new.shape[fixed]:
            raise JointUDError(
                f"{path}: its network differs from this experiment's at {name}; "
                "continue with the experiment and settings that it was trained with"
            )
        new[tuple(map(slice, source.shape))] = source
