"""What the network makes of a word out of context, computed once for all its occurrences."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from jointud_plugin.coding.batches import batches
from jointud_plugin.coding.words import MAX_CHARACTERS, Arrays, WordCoder, clip

_MAX_BYTES = 90_000_000
_CHARACTERS_PER_CALL = 1024
"""Few enough that a layer's values stay in the processor's cache."""


class WordStore:
    """Rows are kept as bytes, which are quicker to join than arrays."""

    def __init__(self, coder: WordCoder, graph: Callable[[Arrays], Arrays]) -> None:
        self._coder, self._graph = coder, graph
        self._vectors: dict[str, bytes] = {}
        self._characters: dict[str, bytes] = {}
        self._character_dim = self._size = 0

    def is_full(self) -> bool:
        return self._size > _MAX_BYTES

    def add(self, forms: Iterable[str]) -> None:
        new = sorted(set(forms).difference(self._vectors), key=len)
        lengths = [min(len(form), MAX_CHARACTERS) for form in new]
        for batch in batches(range(len(new)), lengths, _CHARACTERS_PER_CALL):
            self._compute(new[batch[0] : batch[-1] + 1])

    def vectors(self, forms: Sequence[str]) -> np.ndarray:
        """(N, dim)."""
        try:
            joined = b"".join(map(self._vectors.__getitem__, forms))
        except KeyError:
            self.add(forms)
            return self.vectors(forms)
        return np.frombuffer(joined, np.float32).reshape(len(forms), -1)

    def characters(self, forms: Sequence[str]) -> np.ndarray:
        """The states (C, dim) of the characters of forms whose `vectors` have been asked for."""
        joined = b"".join(map(self._characters.__getitem__, forms))
        return np.frombuffer(joined, np.float16).reshape(-1, self._character_dim)

    def _compute(self, forms: list[str]) -> None:
        inputs = self._coder.encode(list(map(clip, forms)))
        outputs = self._graph(inputs)
        self._size += sum(map(len, forms)) + sum(values.nbytes for values in outputs.values())
        if (states := outputs.get("spelled")) is not None:
            self._character_dim, data = states.shape[1], states.tobytes()
            edges = pairwise([*(inputs["grid"][:, 0] * states[0].nbytes).tolist(), len(data)])
            self._characters.update(zip(forms, [data[a:b] for a, b in edges], strict=True))
        vectors = outputs["vectors"]
        rows = vectors.view(f"V{vectors[0].nbytes}").ravel().tolist()
        self._vectors.update(zip(forms, rows, strict=True))
