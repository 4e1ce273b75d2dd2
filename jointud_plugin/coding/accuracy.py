"""Word-by-word comparison with gold tokens, for following training. `evaluation` is official."""

from collections.abc import Mapping, Sequence

import numpy as np

from jointud_plugin.ud.examples import NO_HEAD, Example

METRICS = ("upos", "xpos", "feats", "lemma", "uas", "las")


def matches(values: Mapping[str, Sequence[str]], gold: Example) -> dict[str, np.ndarray]:
    """For each predicted column (N): 1 if right, 0 if wrong, NaN where gold has a gap."""
    found = {}
    for column, predicted in values.items():
        wanted = getattr(gold, column)
        if column == "head":
            wanted = ["" if head == NO_HEAD else str(head) for head in wanted]
        elif column == "deprel":  # As in the official scorer, subtypes do not count.
            wanted, predicted = ([v.partition(":")[0] for v in vs] for vs in (wanted, predicted))
        pairs = zip(predicted, wanted, strict=True)
        found[column] = np.array([a == b if b else np.nan for a, b in pairs], dtype=float)
    return found


def tally(values: Mapping[str, Sequence[str]], gold: Example) -> np.ndarray:
    """(METRICS, 2): how many words are right, and how many count."""
    found = matches(values, gold)
    if "head" in found:
        found["uas"], found["las"] = found["head"], found["head"] * found["deprel"]
    columns = (found.get(metric, np.empty(0)) for metric in METRICS)
    return np.array([(np.nansum(right), np.isfinite(right).sum()) for right in columns])


def accuracies(counts: np.ndarray) -> dict[str, float]:
    """Percentages from a sum of `tally`s."""
    rows = zip(METRICS, counts.tolist(), strict=True)
    return {metric: 100 * right / total for metric, (right, total) in rows if total}
