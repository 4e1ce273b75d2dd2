"""The word vectors of a spaCy pipeline, made like fastText's."""

import os
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from unicodedata import normalize

import numpy as np

from jointud_plugin.errors import JointUDError

_LENGTH = 5.0
"""About that of fastText's Wikipedia vectors, which the networks' settings suit. Those of spaCy's
pipelines differ tenfold, from one pipeline to the next and between common and rare words."""
_BATCH = 200
"""floret holds the vectors of all a batch's pieces at once."""


def pipeline_vocabulary(source: str) -> Path | None:
    """The `vocab` folder of the pipeline with this folder or package name. None of it is run."""
    if os.path.isdir(source):
        folders = [source]
    elif not os.path.exists(source) and source.isidentifier() and (package := find_spec(source)):
        folders = list(package.submodule_search_locations or ())
    else:
        return None
    for pattern in ("vocab/strings.json", "*/vocab/strings.json"):  # A package has one level more.
        for strings in (path for folder in folders for path in sorted(Path(folder).glob(pattern))):
            if not (strings.parent / "vectors").exists() or not _rows(strings.parent / "vectors"):
                raise JointUDError(
                    f"{source}: this pipeline has no vectors; take an _md or _lg one"
                )
            return strings.parent
    raise JointUDError(f"{source}: not a spaCy pipeline")


def _rows(table: Path) -> int:
    try:
        return len(np.load(table, mmap_mode="r"))
    except (ValueError, EOFError) as error:
        raise JointUDError(f"{table}: damaged, or not a table of vectors") from error


def read_pipeline_vectors(
    vocabulary: Path, wanted: Collection[str], max_others: int
) -> dict[str, np.ndarray]:
    """Vectors of one length for lower-case words: the `wanted`, and at most `max_others` more.

    The model looks a word up in lower case if it lacks the form, and learns case elsewhere. A word
    that the pipeline has only with capitals gets the vector of its commonest form.
    """
    from spacy.strings import StringStore  # It takes a second to import.
    from spacy.vectors import Vectors

    strings = StringStore().from_disk(vocabulary / "strings.json")
    table = Vectors(strings=strings).from_disk(vocabulary, exclude=["strings"])
    wanted = {word.lower() for word in wanted}
    is_floret = table.mode == "floret"
    if is_floret:  # It builds any word's vector from its pieces, and lists no words.
        forms = [*sorted(wanted), *sorted(filter(str.isalpha, strings), key=len)]
    else:  # The keys go from common words to rare ones. The rows need not.
        forms = [strings[key] for key in table.key2row if key in strings]

    form_of: dict[str, str] = {}
    others = 0
    for form in forms:
        word = normalize("NFC", form.lower())
        if word in form_of:
            form_of[word] = form if form.islower() else form_of[word]
        elif word in wanted or others < max_others:
            form_of[word] = form
            others += word not in wanted
    if not form_of:
        return {}
    chosen = list(form_of.values())
    batches = (chosen[start : start + _BATCH] for start in range(0, len(chosen), _BATCH))
    vectors = np.concatenate([table.get_batch(batch) for batch in batches], dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1)
    rows = zip(form_of, vectors, lengths, strict=True)
    return {word: vector * (_LENGTH / length) for word, vector, length in rows if length}
