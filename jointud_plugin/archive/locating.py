"""From a model's name to a file on this machine."""

import os
import tarfile
from pathlib import Path

from jointud_plugin.archive.members import MODEL, damaged
from jointud_plugin.ud.files import PathLike

HUB_PREFIX = "hf://"


def locate(model: PathLike) -> Path:
    """The archive that `model` names: a file, a run's folder, a URL or `hf://OWNER/REPO@REVISION`.

    The last two are downloaded into the user's cache, unless they are there already.
    """
    if not is_address(model):
        return Path(model, MODEL) if os.path.isdir(model) else Path(model)
    # Either import takes longer than annotating a page with a local model.
    if str(model).startswith(HUB_PREFIX):
        from jointud_plugin.archive.hub import download

        return download(str(model))
    from jointud_plugin.ud.downloads import fetch

    copy = fetch(str(model))
    if not tarfile.is_tarfile(copy):
        copy.unlink()  # A login page, say. Kept, it would stand in for the model for ever.
        raise damaged(model, "the address gave something else")
    return copy


def is_address(model: PathLike) -> bool:
    """Whether `model` names something to download."""
    return isinstance(model, str) and "://" in model and not os.path.exists(model)
