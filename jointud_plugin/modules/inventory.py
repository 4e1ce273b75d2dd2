"""AllenNLP's vocabulary, as the parts of a model see it."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from allennlp.data import Vocabulary

from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import TAG_COLUMNS
from jointud_plugin.coding.words import RESERVED, WordCoder
from jointud_plugin.errors import JointUDError
from jointud_plugin.tasks.misc import MISC_NOTES

ANALYSES = "analysis_labels"
STYLES = "style_labels"
WORDS = "words"


def to_token(entry: object) -> str:
    """As JSON without `@`, no entry can be taken for AllenNLP's markers, or change on saving."""
    return json.dumps(entry, ensure_ascii=False).replace("@", r"\u0040")


class WordAnalysis(NamedTuple):
    """A word of the training data, with its lemma, its tags and the name of its treebank."""

    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    style: str = ""


class Inventory:
    """The reader counts words, tags and whole analyses. Parts derive their other labels here.

    Derived labels are saved with the vocabulary, so a trained model never derives them again.
    """

    def __init__(
        self, vocab: Vocabulary, *, decompose: bool, trained: bool, plain: bool = False
    ) -> None:
        self._vocab = vocab
        self.trained = trained
        self.coder = WordCoder([], decompose, plain=plain)
        """Parts add the inputs that they need to it."""
        self.coder.alphabet = self.derive("characters", self._characters)

    def entries(self, namespace: str) -> list:
        """What the vocabulary has in `namespace`, in the order of its ids."""
        if namespace not in self._vocab.get_namespaces():
            return []
        tokens = list(self._vocab.get_index_to_token_vocabulary(namespace).values())
        start = RESERVED if self._vocab.is_padded(namespace) else 0
        return json.loads(f"[{','.join(tokens[start:])}]")

    def derive(self, namespace: str, find: Callable[[], Iterable[object]]) -> list:
        """The entries of `namespace`, with those from `find` added when training."""
        if not self.trained:
            self._vocab.add_tokens_to_namespace([to_token(entry) for entry in find()], namespace)
        return self.entries(namespace)

    def labels(self, column: str) -> list[str]:
        """The values of a column; none if it is empty throughout the training data."""
        labels = self.entries(f"{column}_tags")
        return [] if labels == ["_"] else labels

    def misc_labels(self, key: str) -> list[str]:
        """`_`, and the values that `key` has in the training data's MISC."""
        values = [value for name, value in self.entries(MISC_NOTES) if name == key]
        labels = self.derive("misc_labels", lambda: ((key, value) for value in ["_", *values]))
        if len(labels := [value for name, value in labels if name == key]) == 1:
            raise JointUDError(f"model.tasks: no word of the training data has {key}= in MISC")
        return labels

    def forget_misc_notes(self) -> None:
        """Keep out of the archive whatever the training data has in MISC and no task asked for."""
        if MISC_NOTES in self._vocab.get_namespaces():
            self._vocab.get_token_to_index_vocabulary(MISC_NOTES).clear()
            self._vocab.get_index_to_token_vocabulary(MISC_NOTES).clear()
            # AllenNLP cannot save a namespace that is empty.
            self._vocab.add_token_to_namespace(to_token(("", "")), MISC_NOTES)

    def teaches(self, task: str) -> bool:
        """Whether the training data has any value for a tag column, for `lemma` or for `tree`."""
        if task == "lemma":
            return any(analysis.lemma not in ("", "_") for analysis in self.analyses)
        return bool(self.labels("deprel" if task == "tree" else task))

    def lexicon(self, tag_columns: Collection[str]) -> Lexicon:
        """The lexicon of a model that predicts these tags."""

        def lexicon_of(analyses: Iterable[WordAnalysis]) -> Lexicon:
            return Lexicon.from_analyses(
                (
                    a.form,
                    a.lemma,
                    tuple(getattr(a, c) if c in tag_columns else "_" for c in TAG_COLUMNS),
                )
                for a in analyses
            )

        lexicon = lexicon_of(self.analyses)
        if len(self.styles) > 1:
            pairs = {(analysis.form, analysis.lemma) for analysis in self.analyses}
            lemma_counts = Counter(form for form, lemma in pairs if lemma)
            disputed = [analysis for analysis in self.analyses if lemma_counts[analysis.form] > 1]
            for style in self.styles:
                lexicon.by_style[style] = lexicon_of(a for a in disputed if a.style == style)
        return lexicon

    @cached_property
    def styles(self) -> list[str]:
        """The names of the training data's treebanks, the default first."""
        return self.entries(STYLES)

    @cached_property
    def analyses(self) -> list[WordAnalysis]:
        """Every distinct word of the training data, the commonest first."""
        return [WordAnalysis(*entry) for entry in self.entries(ANALYSES)]

    @property
    def alphabet_size(self) -> int:
        """How many character ids there are, the reserved ones included."""
        return len(self.coder.alphabet) + RESERVED

    def _characters(self) -> list[str]:
        seen = "".join({c for form, lemma, *_ in self.analyses for c in form + lemma})
        return sorted({*self.coder.letters(seen + seen.lower() + seen.upper()), " "})
