"""Gold sentences as training sees them: normalised, checked, and with gaps marked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from sys import intern
from unicodedata import normalize

from jointud_plugin.errors import JointUDError, at_line
from jointud_plugin.ud.columns import misc_value
from jointud_plugin.ud.features import join_features, split_features
from jointud_plugin.ud.files import PathLike, source_name
from jointud_plugin.ud.sentences import COLUMNS, FEATS, HEAD, Row, Sentence, read_sentences

MISSING = ""
NO_HEAD = -1


@dataclass(slots=True)
class Example:
    """One value per word in each list. `_` is a value of XPOS and FEATS; elsewhere, a gap."""

    form: list[str]
    lemma: list[str]
    upos: list[str]
    xpos: list[str]
    feats: list[str]
    head: list[int]
    deprel: list[str]
    style: str = ""
    """The name of the treebank that the sentence is from."""
    model_labelled: bool = False
    """Whether the values are a teacher's guesses, which never enter the vocabulary."""
    misc: list[str] = field(default_factory=list)
    """The MISC cells. If there are none, every key of MISC is a gap."""

    def __len__(self) -> int:
        return len(self.form)

    def column(self, name: str) -> list[str]:
        """The words' values in a column of CoNLL-U or a key of MISC, with `MISSING` for a gap."""
        if name == "head":
            return [MISSING if head == NO_HEAD else str(head) for head in self.head]
        if name == "misc":
            return self.misc or [MISSING] * len(self)
        if name in COLUMNS:
            return getattr(self, name)
        return [cell and misc_value(cell, name) for cell in self.column("misc")]


def read_gold(path: PathLike) -> Iterator[tuple[Sentence, Example]]:
    """The annotated sentences of a file, which must have at least one."""
    has_words = False
    for sentence in read_sentences(path):
        if sentence.words:
            has_words = True
            yield sentence, to_example(sentence, source_name(path))
    if not has_words:
        raise JointUDError(f"{path}: the file has no sentences")


def to_example(sentence: Sentence, source: str) -> Example:
    """A sentence's gold values. An error names `source` and the line at fault."""
    _, forms, lemmas, upos, xpos, feats, _, deprels, _, misc = (
        [intern(normalize("NFC", cell)) for cell in column]
        for column in zip(*sentence.words, strict=True)
    )
    for word in sentence.words:
        if word[FEATS] != "_" and not _sorted_features(word[FEATS]):
            cause = f"FEATS {word[FEATS][:60]} is not a list of Name=Value separated by |"
            raise at_line(source, sentence.line_of(word), cause)
    heads = checked_heads(sentence, source)
    lemmas = [MISSING if a == "_" != form else a for form, a in zip(forms, lemmas, strict=True)]
    for head, deprel in zip(heads, deprels, strict=True):
        if deprel == "goeswith" and head > 0:
            lemmas[head - 1] = MISSING  # It is the lemma of all the pieces, not of this form.
    return Example(
        form=forms,
        lemma=lemmas,
        upos=[MISSING if tag == "_" else tag for tag in upos],
        xpos=xpos,
        feats=[_sorted_features(value) or "_" for value in feats],
        head=heads,
        deprel=[MISSING if label == "_" else label for label in deprels],
        misc=misc,
    )


@lru_cache(maxsize=1 << 14)
def _sorted_features(feats: str) -> str | None:
    features = split_features(feats)
    return join_features(features.items()) if all(features) and all(features.values()) else None


def head_of(word: Row, length: int) -> int:
    """HEAD as a number, or `NO_HEAD` unless it is one from 0 to `length`."""
    head = word[HEAD]
    return int(head) if head.isdecimal() and len(head) < 9 and int(head) <= length else NO_HEAD


def checked_heads(sentence: Sentence, source: str) -> list[int]:
    """Each word's HEAD, or `NO_HEAD` for `_`. One out of range, or a cycle, is an error."""
    words = sentence.words
    heads = [head_of(word, len(words)) for word in words]
    for word, head in zip(words, heads, strict=True):
        if head == NO_HEAD and word[HEAD] != "_":
            cause = f"HEAD {word[HEAD][:20]} is out of range: the sentence has {len(words)} words"
            raise at_line(source, sentence.line_of(word), cause)
    if cyclic := find_cycle(heads):
        cause = f"the heads form a cycle through word {cyclic}"
        raise at_line(source, sentence.line_of(words[cyclic - 1]), cause)
    return heads


def find_cycle(heads: list[int]) -> int:
    """The ID of a word that is its own ancestor, or 0 if there is none."""
    visited = [0] * (len(heads) + 1)
    for start in range(1, len(heads) + 1):
        word = start
        while word > 0 and not visited[word]:
            visited[word] = start
            word = heads[word - 1]
        if word > 0 and visited[word] == start:
            return word
    return 0


def concatenate(examples: Sequence[Example]) -> Example:
    """The words of `examples` end to end. Heads still count within their own sentence."""
    columns = ("form", "lemma", "upos", "xpos", "feats", "head", "deprel")
    values = {c: [v for example in examples for v in getattr(example, c)] for c in columns}
    misc = [cell for example in examples for cell in example.column("misc")]
    return Example(**values, misc=misc)  # type: ignore[arg-type]
