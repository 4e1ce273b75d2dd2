"""Every table that stands between a model's network and its annotation."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property

from jointud_plugin.coding.edits import ScriptLabels
from jointud_plugin.coding.lemmas import LemmaCoder
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.tags import Slot, TagCoder
from jointud_plugin.coding.words import WordCoder


@dataclass
class Scheme:
    words: WordCoder
    tags: TagCoder
    lexicon: Lexicon
    lemmas: LemmaCoder | None
    relations: list[str]
    """The DEPREL labels; empty without a parser."""

    @cached_property
    def columns(self) -> list[str]:
        """The columns that the model predicts, in the order of CoNLL-U."""
        lemma = ["lemma"] if self.lemmas else []
        return lemma + self.tags.columns + (["head", "deprel"] if self.relations else [])

    def to_json(self) -> str:
        lemmas = self.lemmas
        fields = {
            "words": asdict(self.words),
            "slots": self.tags.slots,
            "combinations": self.tags.combinations,
            "agreement": self.tags.agreement,
            "lexicon": self.lexicon.entries,
            "lemmas": lemmas and {"use_lexicon": lemmas.use_lexicon, "labels": lemmas.labels},
            "relations": self.relations,
        }
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: bytes) -> "Scheme":
        fields = json.loads(text)
        words = WordCoder(**fields["words"])
        slots = [Slot(*slot) for slot in fields["slots"]]
        tags = TagCoder(slots, list(map(tuple, fields["combinations"])), fields["agreement"])
        lexicon = Lexicon([(tuple(key), forms) for key, forms in fields["lexicon"]])
        lemmas = None
        if own := fields["lemmas"]:
            lemmas = LemmaCoder(words, lexicon, own["use_lexicon"], ScriptLabels(*own["labels"]))
        return cls(words, tags, lexicon, lemmas, fields["relations"])
