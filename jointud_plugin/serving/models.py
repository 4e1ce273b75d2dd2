"""The models that a server offers, and the names by which clients ask for them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import pycountry

from jointud_plugin.annotation.annotator import Annotator
from jointud_plugin.archive.facts import read_facts
from jointud_plugin.errors import JointUDError

COLUMNS_OF_COMPONENT = {"tagger": ("lemma", "upos", "xpos", "feats"), "parser": ("head", "deprel")}
"""What UDPipe's tagger and its parser write. Here one network does the work of both."""

_NAMED = re.compile(r"([\w.-]+)=(.+)")
_UD_RELEASE = re.compile(r"-ud-[0-9][-0-9.]*$")


@dataclass
class ServedModel:
    """An Annotator under the name that clients know it by."""

    name: str
    annotator: Annotator
    treebanks: Sequence[str] = ()
    """Those it was trained on, such as `Swedish-LinES`."""
    licence: str = "unknown"
    """Those of its treebanks, on one line."""

    @cached_property
    def components(self) -> list[str]:
        """Which of `tokenizer`, `tagger` and `parser` it has."""
        components = ["tokenizer"] if self.annotator.tokenizes else []
        columns = {*self.annotator.columns, *(["head"] if self.annotator.udpipe_parses else [])}
        return components + [
            component
            for component, written in COLUMNS_OF_COMPONENT.items()
            if columns.intersection(written)
        ]

    def in_style(self, treebank: str) -> ServedModel:
        """The model as it follows the conventions of `treebank`, if that is one of several."""
        if len(self.treebanks) > 1 and treebank in self.annotator.network.scheme.styles:
            return replace(self, annotator=self.annotator.with_options(style=treebank))
        return self


def load_models(arguments: Sequence[str], **options: Any) -> list[ServedModel]:
    """Load each `MODEL` or `NAME=MODEL`, with the `options` of `Annotator.load`."""
    sources: dict[str, str] = {}
    for argument in arguments:
        named = None if Path(argument).exists() else _NAMED.fullmatch(argument)
        name, source = named.groups() if named else (_default_name(argument), argument)
        if name in sources:
            raise JointUDError(
                f"{sources[name]} and {source} would both be called {name}; write NAME=MODEL"
            )
        sources[name] = source
    models = []
    for name, source in sources.items():
        annotator = Annotator.load(source, **options)
        treebanks = read_facts(annotator.path or source).treebanks
        licences = dict.fromkeys(treebank.licence or "unknown" for treebank in treebanks)
        names = [treebank.name for treebank in treebanks]
        licence = " ".join("; ".join(licences).split()) or "unknown"
        models.append(ServedModel(name, annotator, names, licence))
    return models


def _default_name(source: str) -> str:
    """The name of the model's file or repository or, for a `model.tar.gz`, of its folder."""
    if "://" in source:
        path = PurePosixPath(urlsplit(source).path.partition("@")[0])
    else:
        path = PurePosixPath(Path(source).resolve().as_posix())
    name = path.parent.name if path.name == "model.tar.gz" else path.name.removesuffix(".tar.gz")
    return re.sub(r"[^\w.-]+", "-", name) or "model"


def choose_model(models: Sequence[ServedModel], wanted: str) -> ServedModel:
    """The model that a request's `model` means; the first if it is empty.

    As in UDPipe, that may be a name, its first words (`swedish` for `swedish-lines`) or an ISO 639
    code. A model also answers to its treebanks' names, so to those of UDPipe's models for them.
    """
    for model in models:
        if wanted in ("", model.name):
            return model
    known_as = [(model.name, model) for model in models]
    known_as += [(treebank, model) for model in models for treebank in model.treebanks]
    plain = _UD_RELEASE.sub("", wanted[:200].lower())
    for start in [plain, *_language_names(plain)]:
        for name, model in known_as:
            if f"{name.lower().removeprefix('ud_')}-".startswith(f"{start}-"):
                return model.in_style(name)
    names = ", ".join(model.name for model in models)
    raise JointUDError(f"model: {wanted[:60]!r} is not served here; the models are {names}")


def _language_names(code: str) -> list[str]:
    """How a treebank's name may start for the language with this ISO 639 code."""
    for kind in ("alpha_2", "alpha_3", "bibliographic"):
        if language := pycountry.languages.get(**{kind: code}):
            names = [language.name.partition(" (")[0]]
            if hasattr(language, "alpha_2") and hasattr(language, "inverted_name"):
                names.append(language.inverted_name.partition(",")[0])  # "Greek, Modern"
            return [name.lower().replace(" ", "_") for name in names]
    return []
