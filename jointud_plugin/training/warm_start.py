"""`--from-model`: continuing from a trained model, with new words, characters and labels."""

import io
import tempfile
from collections.abc import Iterable
from pathlib import Path

import torch
from allennlp.data import Instance, Vocabulary

from jointud_plugin import archive
from jointud_plugin.errors import JointUDError
from jointud_plugin.model import JointUD
from jointud_plugin.modules.inventory import ANALYSES, STYLES, to_token


@Vocabulary.register("from_model", constructor="from_model")
class ContinuedVocabulary(Vocabulary):
    """A trained model's vocabulary, extended by the new training data."""

    @classmethod
    def from_model(
        cls,
        instances: Iterable[Instance],
        model: str,
        min_count: dict[str, int] | None = None,
        max_vocab_size: dict[str, int] | None = None,
    ) -> Vocabulary:
        """The model's entries keep their ids, so its weights are the first rows of the new ones."""
        old = _vocabulary(archive.read_archive(model, lambda name: name != "weights.th"))
        new = Vocabulary.from_instances(instances, min_count, max_vocab_size)
        vocabulary = Vocabulary()
        # The new data's analyses and styles come first: its lemmas win, and it is the default.
        for namespace in (ANALYSES, STYLES):
            tokens = new.get_token_to_index_vocabulary(namespace)
            vocabulary.add_tokens_to_namespace(list(tokens), namespace)
        if len(old_styles := old.get_token_to_index_vocabulary(STYLES)) == 1:
            old_styles.clear()  # It has no vector, so nothing would keep its conventions.
        vocabulary.extend_from_vocab(old)
        vocabulary.extend_from_vocab(new)
        return vocabulary


def _vocabulary(files: archive.Files) -> Vocabulary:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            if name.startswith("vocabulary/"):
                Path(folder, Path(name).name).write_bytes(data)
        return Vocabulary.from_files(folder)


@torch.no_grad()
def copy_weights(path: str, model: JointUD) -> None:
    """Heads may be added or left out. The parts that both models have must be of one shape."""
    try:
        files = archive.read_archive(path)
        old = torch.load(io.BytesIO(files["weights.th"]), map_location="cpu", weights_only=True)
    except JointUDError:
        raise
    except Exception as error:  # Whatever a broken file makes torch raise.
        raise archive.damaged(path, error) from error
    for name, new in model.state_dict().items():
        source = old.get(name)
        if source is None and not name.startswith(("network.encoder", "network.words.characters")):
            continue
        if source is not None and name.startswith("network.styles."):
            # A style keeps its vectors, and a new one starts from those of the old default.
            old_ids = _vocabulary(files).get_token_to_index_vocabulary(STYLES)
            source = source[[old_ids.get(to_token(s), 0) for s in model.network.scheme.styles]]
        # Labels and words add rows; a CRF's transitions gain columns too.
        fixed = slice(2 if name.endswith("transitions") else 1, None)
        if source is None or len(source) > len(new) or source.shape[fixed] != new.shape[fixed]:
            raise JointUDError(
                f"{path}: its network differs from this experiment's at {name}; "
                "continue with the experiment and settings that it was trained with"
            )
        new[tuple(map(slice, source.shape))] = source
