"""Models on the Hugging Face Hub: a repository holds `model.tar.gz` and a model card."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, errors, hf_hub_download

from jointud_plugin.archive.locating import HUB_PREFIX
from jointud_plugin.archive.members import MODEL
from jointud_plugin.errors import JointUDError

CARD = "README.md"
_LOG_IN = "log in with `hf auth login`, or set HF_TOKEN"


def download(name: str) -> Path:
    """The cached archive of `hf://OWNER/REPO[@REVISION]`, fetched if the hub has a newer one."""
    repository, _, revision = name.removeprefix(HUB_PREFIX).partition("@")
    if repository.count("/") != 1:
        raise JointUDError(f"{name}: a model on the hub is named hf://OWNER/REPO[@REVISION]")
    with _plain_errors(name):
        return Path(hf_hub_download(repository, MODEL, revision=revision or None))


def upload(
    model: Path, repository: str, card: Callable[[str, str], str], message: str, public: bool
) -> str:
    """Commit an archive and its card together, and give the name of exactly that version.

    `card` is given the model's name and the card that the repository has now, if any.
    `public` applies only to a repository that does not exist yet.
    """
    api = HfApi()
    with _plain_errors(HUB_PREFIX + repository):
        repository = api.create_repo(repository, private=not public, exist_ok=True).repo_id
        try:
            old_card = Path(api.hf_hub_download(repository, CARD)).read_text("utf-8")
        except errors.RemoteEntryNotFoundError:
            old_card = ""
        new_card = card(HUB_PREFIX + repository, old_card)
        additions = [CommitOperationAdd(MODEL, model), CommitOperationAdd(CARD, new_card.encode())]
        commit = api.create_commit(repository, additions, commit_message=message)
    return f"{HUB_PREFIX}{repository}@{commit.oid}"


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except JointUDError:
        raise
    except Exception as error:  # The HTTP library differs between releases of huggingface_hub.
        raise JointUDError(f"{name}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.RevisionNotFoundError):
        return "the repository has no such revision"
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return f"not a JointUD model (the repository has no {MODEL})"
    if isinstance(error, errors.LocalEntryNotFoundError):
        return "not in the cache, and the hub cannot be reached"
    if isinstance(error, errors.RepositoryNotFoundError) or status in (401, 403):
        return f"no such repository, or you have no access to it; {_LOG_IN}"
    return " ".join(str(error).split())
