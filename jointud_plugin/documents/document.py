"""A document, as the Python API takes and gives it."""

from __future__ import annotations  # `inspect` must not need the types that are imported late.

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conllu import TokenList


@dataclass
class Document:
    """A text with its id and metadata and, once it is annotated, its sentences."""

    text: str
    id: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    sentences: list[TokenList] = field(default_factory=list, repr=False)

    def _repr_html_(self) -> str | None:
        """A notebook shows its trees."""
        drawn = [sentence for sentence in self.sentences if hasattr(sentence, "_repr_html_")]
        return "".join(sentence._repr_html_() for sentence in drawn) or None
