"""Treebanks that `ud:` names: under `UD_HOME`, or downloaded once from their repositories."""

import os
import re
import shutil
import tarfile
import tempfile
import zlib
from pathlib import Path, PurePosixPath

from filelock import FileLock

from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud import downloads
from jointud_plugin.ud.downloads import DownloadError

PREFIX = "ud:"
MIRROR_VARIABLE = "JOINTUD_UD_URL"

_REPOSITORIES = "https://github.com/UniversalDependencies"
_PAPER_RELEASE = "2.2"
_RENAMED = {"UD_French-Spoken": "UD_French-Rhapsodie"}
_ADDRESS = re.compile(
    rf"{PREFIX}(?:UD_)?(?P<name>[\w-]+)(?:@r?(?P<release>\d+\.\d+))?(?:/(?P<file>\w[\w.-]*))?"
)
_KEPT = re.compile(r"\w[\w.-]*\.conllu|(LICENSE|README)(\.\w+)?")


def resolve(path: str) -> Path:
    """The local file or folder for `path`, which is downloaded once if it starts with `ud:`.

    `ud:Greek-GDT@2.12` is a treebank's folder, and `ud:Greek-GDT@2.12/FILE` a file in it. Without
    a release, the treebank is under `UD_HOME`; failing that, a file comes from UD 2.2.
    """
    if not path.startswith(PREFIX):
        return Path(path)
    if not (address := _ADDRESS.fullmatch(path)):
        raise JointUDError(f"{path}: expected a treebank and a release, as in ud:Greek-GDT@2.12")
    treebank, release, file = f"UD_{address['name']}", address["release"], address["file"] or ""
    try:
        if release:
            return _release_folder(treebank, release) / file
        if (home := os.environ.get("UD_HOME")) and (local := Path(home, treebank, file)).exists():
            return local
        if not file:
            raise JointUDError(f"{path}: name a release, as in {path}@2.12")
        copy = downloads.cache_folder() / f"r{_PAPER_RELEASE}" / treebank / file
        return downloads.fetch(f"{_repository(treebank)}/raw/r{_PAPER_RELEASE}/{file}", copy)
    except DownloadError as error:
        if release and error.missing:
            advice = f"Check the spelling, and that UD {release} has {treebank}"
        else:
            advice = "Pass the treebank's folder with --treebank"
            advice += "" if release else f", or set UD_HOME to a folder that holds {treebank}"
        raise JointUDError(f"{error}. {advice}") from error


def _repository(treebank: str) -> str:
    host = os.environ.get(MIRROR_VARIABLE) or _REPOSITORIES
    return f"{host.rstrip('/')}/{_RENAMED.get(treebank, treebank)}"


def _release_folder(treebank: str, release: str) -> Path:
    """All of it is fetched, as its files are named by a code that the user need not know."""
    folder = downloads.cache_folder() / "treebanks" / f"r{release}" / treebank
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{treebank}.lock")):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as drafts:
                (draft := Path(drafts, treebank)).mkdir()
                _unpack(f"{_repository(treebank)}/archive/r{release}.tar.gz", draft)
                draft.rename(folder)
    return folder


def _unpack(url: str, folder: Path) -> None:
    """Keep the data, licence and README at the top of a repository's archive."""
    with downloads.open_url(url) as download, tempfile.TemporaryFile(dir=folder.parent) as packed:
        say(f"Downloading {url}")
        shutil.copyfileobj(download, packed)
        packed.seek(0)
        try:
            with tarfile.open(fileobj=packed, mode="r:gz") as repository:
                for member in repository:
                    name = "/".join(PurePosixPath(member.name).parts[1:])
                    if member.isfile() and _KEPT.fullmatch(name):
                        content = repository.extractfile(member)
                        assert content is not None
                        with open(folder / name, "wb") as copy:
                            shutil.copyfileobj(content, copy)
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise DownloadError(f"cannot unpack {url} ({error})") from error
