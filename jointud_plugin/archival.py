"""Loading the torch model from an archive that someone else may have made."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError, check_for_gpu
from allennlp.common.params import parse_overrides, with_overrides
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder

import jointud_plugin.plugin  # noqa: F401
from jointud_plugin import archive
from jointud_plugin.errors import JointUDError
from jointud_plugin.model import JointUD
from jointud_plugin.modules.head import Part
from jointud_plugin.ud.files import PathLike

_FREE_TEXT = {
    "pretrained": {"pretrained_file", "suggested_file"},
    "transformer": {"model_name", "revision"},
    "misc": {"key"},
}
"""By a part's `type`, the settings whose text is never taken for a class."""
_NAMED_PARTS = ("embedders", "tasks")
"""Objects of parts under the user's own names, where a key called `type` is just such a name."""
_TRAINING_ONLY = {"regularizer", "initializer"}
"""Stock blocks of a model's settings, which do nothing once it is trained."""


def read_config(path: PathLike, files: archive.Files) -> dict[str, Any]:
    """The archive's configuration, read as JSON: as jsonnet, it could read the user's files."""
    try:
        config = json.loads(files[archive.CONFIG])
        model = {key: part for key, part in config["model"].items() if key not in _TRAINING_ONLY}
        refused = next(_foreign(model), None)
        if not refused and not issubclass(Model.resolve_class_name(model["type"])[0], JointUD):
            raise JointUDError(f"{path}: not a JointUD model")
    except (KeyError, ValueError, TypeError, AttributeError, ConfigurationError) as error:
        raise archive.damaged(path, f"config.json: {error}") from error
    if refused:
        raise JointUDError(
            f"{path}: the model asks to load {refused}. If it is a package that you trust, "
            "name it with --include-package (in Python, import it first)"
        )
    return config | {"model": model}


def _foreign(setting: Any, is_part: bool = True) -> Iterator[str]:
    """What AllenNLP would import or fetch: any dotted string can be a class, and more."""
    if isinstance(setting, str):
        if "." in setting and not _is_loaded_part(setting):
            yield setting
    elif isinstance(setting, list):
        for item in setting:
            yield from _foreign(item)
    elif isinstance(setting, dict):
        free_text = _FREE_TEXT.get(str(setting.get("type")), ()) if is_part else ()
        for key, value in setting.items():
            if key in ("_pretrained", "initializer"):
                yield f"other weights ({key})"
            elif not (key in free_text and isinstance(value, str)):
                yield from _foreign(value, is_part=key not in _NAMED_PARTS)


def _is_loaded_part(name: str) -> bool:
    """Whether `name` is a network's part in a module that the user has had imported."""
    module, _, attribute = name.rpartition(".")
    named = vars(sys.modules[module]).get(attribute) if module in sys.modules else None
    return isinstance(named, type) and issubclass(named, Part | Seq2SeqEncoder | JointUD)


def load_model(
    path: PathLike, cuda_device: int = -1, overrides: str = "", weights_file: str | None = None
) -> JointUD:
    """The model in torch. `overrides` and `weights_file` are as in AllenNLP's `load_archive`."""
    check_for_gpu(cuda_device)
    files = archive.read_archive(path)
    path = archive.shown(path)
    config = with_overrides(read_config(path, files), parse_overrides(overrides))
    with tempfile.TemporaryDirectory() as folder:
        while files:
            name, data = files.popitem()
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        weights = weights_file or Path(folder, "weights.th")
        try:
            return Model.load(Params({"model": config["model"]}), folder, weights, cuda_device)
        except JointUDError:
            raise
        except ConfigurationError as error:
            raise JointUDError(f"{path}: {error}") from error
        except Exception as error:  # Whatever a broken file makes torch or a part raise.
            raise archive.damaged(weights_file or path, error) from error
