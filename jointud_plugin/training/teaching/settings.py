"""The `teaching` block of an experiment. Its defaults are in experiments/teaching.libsonnet."""

from dataclasses import dataclass

from allennlp.common import FromParams, Params

from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.formats import TEXT_FORMATS

COLUMNS = ("lemma", "upos", "xpos", "feats", "head", "deprel")


@dataclass
class Teaching(FromParams):
    """Who teaches, on which texts, and in what mix with the gold data. See docs/teaching.md."""

    teachers: list[str]
    texts: list[str]
    text_format: str
    passes: float
    max_words: int
    gold_share: float
    final_stretch: float
    final_gold_share: float
    min_gold_passes: float
    words_per_epoch: int
    min_epochs: int
    max_sentence_words: int
    invented_words: bool
    min_confidence: float
    confidence_power: float
    text_field: str = "text"
    columns: list[str] | None = None

    def __post_init__(self) -> None:
        for name in ("gold_share", "final_stretch", "final_gold_share", "min_confidence"):
            _require(name, 0 <= getattr(self, name) <= 1, "from 0 to 1")
        for name in ("passes", "max_words", "words_per_epoch", "min_epochs", "max_sentence_words"):
            _require(name, getattr(self, name) > 0, "above 0")
        _require("gold_share", self.mean_gold_share < 1, "below 1, to leave room for the text")
        _require("confidence_power", self.confidence_power >= 0, "0 or more")
        _require("text_format", self.text_format in TEXT_FORMATS, " or ".join(TEXT_FORMATS))
        _require("columns", set(self.columns or ()) <= set(COLUMNS), f"among {', '.join(COLUMNS)}")

    @property
    def mean_gold_share(self) -> float:
        """The share of gold words over the whole run."""
        final = self.final_stretch
        return (1 - final) * self.gold_share + final * self.final_gold_share

    def taught_columns(self, predicted: list[str]) -> list[str]:
        """Those of a teacher's columns that the student is to learn from it."""
        return [column for column in predicted if column in (self.columns or COLUMNS)]


def pop_teaching(experiment: Params) -> Teaching | None:
    """Take the `teaching` block out of `experiment`. It does nothing unless it has a teacher."""
    block = experiment.pop("teaching", None)
    if not block or not block.get("teachers", None):
        return None
    block.pop("overrides", None)  # The command has applied them.
    return Teaching.from_params(block)


def _require(name: str, holds: bool, wanted: str) -> None:
    if not holds:
        raise JointUDError(f"teaching.{name} must be {wanted}")
