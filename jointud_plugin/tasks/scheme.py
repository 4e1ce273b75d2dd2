"""Everything that stands between a model's network and its annotation."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from jointud_plugin.coding.accuracy import Tally
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import TagCoder
from jointud_plugin.coding.words import WordCoder
from jointud_plugin.errors import JointUDError
from jointud_plugin.tasks import lemmas, misc  # noqa: F401  Importing a task registers it.
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.base import KINDS, ScoredBatch, Scores, Task
from jointud_plugin.tasks.tags import TagTask
from jointud_plugin.tasks.tree import TreeTask
from jointud_plugin.ud.examples import Example
from jointud_plugin.ud.sentences import COLUMNS


@dataclass
class Scheme:
    """A model's tasks, and the tables that they share. An archive has it as `scheme.json`."""

    words: WordCoder
    lexicon: Lexicon
    tasks: list[Task]
    """In the order of decoding, which begins with the tags."""
    styles: list[str] = field(default_factory=list)
    """The names of the treebanks that the model learned from. The first is the default."""

    @cached_property
    def tags(self) -> TagCoder:
        """The labels of UPOS, XPOS and FEATS."""
        return next(task.coder for task in self.tasks if isinstance(task, TagTask))

    @cached_property
    def columns(self) -> list[str]:
        """The columns of CoNLL-U that the model predicts, in their order."""
        return [name for name in COLUMNS if any(name in task.columns for task in self.tasks)]

    @cached_property
    def misc_keys(self) -> list[str]:
        """The keys of MISC that the model predicts."""
        return [name for task in self.tasks for name in task.columns if name not in COLUMNS]

    @cached_property
    def relations(self) -> list[str]:
        """The labels of DEPREL; none without a parser."""
        return next((task.labels for task in self.tasks if isinstance(task, TreeTask)), [])

    def find_style(self, name: str | None) -> str:
        """The style that a user means by `name`, in any case and with or without `UD_`."""
        if not name:
            return self.styles[0] if self.styles else ""
        by_plain_name = {_plain_name(style): style for style in reversed(self.styles)}
        if style := name if name in self.styles else by_plain_name.get(_plain_name(name)):
            return style
        choice = f"its styles are {', '.join(self.styles)}" if self.styles else "it names none"
        raise JointUDError(f"the model has no style {name}; {choice}")

    def known_style(self, style: str) -> str:
        """`style` if the model has it, and otherwise the default."""
        return style if style in self.styles else self.find_style(None)

    def style_id(self, style: str) -> int:
        """Where `style` is among `styles`. Any other counts as the default."""
        return self.styles.index(style) if style in self.styles else 0

    def decode(self, batches: Sequence[Analysis], scored: Iterable[Scores]) -> Analysis:
        """Have every task fill in each batch from its scores, and join the batches."""
        decoded, start = [], 0
        for batch, scores in zip(batches, scored, strict=True):
            for task in self.tasks:
                task.decode(batch, scores)
            decoded.append(ScoredBatch(slice(start, start := start + len(batch.forms)), scores))
        analysis = Analysis.joined(batches)
        for task in self.tasks:
            task.finish(analysis, decoded)
        return analysis

    def matches(self, values: Mapping[str, Sequence[str]], gold: Example) -> dict[str, np.ndarray]:
        """For each predicted column (N): 1 if right, 0 if wrong, NaN where gold has a gap."""
        return {c: right for task in self.tasks for c, right in task.matches(values, gold).items()}

    def tally(self, values: Mapping[str, Sequence[str]], gold: Example) -> Tally:
        """How many of the predicted `values` are right, by each task's metrics."""
        tally = Tally()
        for task in self.tasks:
            tally.count(task.metrics(task.matches(values, gold)))
        return tally

    def to_json(self) -> str:
        """The text of `scheme.json`."""
        fields = {
            "words": asdict(self.words),
            "lexicon": self.lexicon.entries,
            "style_lexicons": {name: part.entries for name, part in self.lexicon.by_style.items()},
            "tasks": [(task.kind, task.settings()) for task in self.tasks],
            "styles": self.styles,
        }
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: bytes) -> Scheme:
        """Read `scheme.json` of any format."""
        fields = json.loads(text)
        words = WordCoder(**fields["words"])
        lexicon = Lexicon.from_json(fields["lexicon"], fields.get("style_lexicons", {}))
        tasks = []
        for kind, settings in fields.get("tasks") or _format_1_tasks(fields):
            if kind not in KINDS:
                raise JointUDError(
                    f"the model has a task of the kind {kind}, which is not JointUD's own. Name "
                    "its package with --include-package (in Python, import it first)"
                )
            tasks.append(KINDS[kind].from_settings(settings, words, lexicon))
        return cls(words, lexicon, tasks, fields.get("styles", []))


def _plain_name(style: str) -> str:
    return style.casefold().removeprefix("ud_")


def _format_1_tasks(fields: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Format 1 has the settings of its three tasks among the other fields."""
    tree_settings = fields["relations"] and {"labels": fields["relations"]}
    tasks = ("tags", fields), ("lemma", fields["lemmas"]), ("tree", tree_settings)
    return [(kind, settings) for kind, settings in tasks if settings]
