"""The FEATS column."""

from collections.abc import Iterable


def split_features(feats: str) -> dict[str, str]:
    """The value of each feature in a FEATS cell, by name."""
    return dict(pair.partition("=")[::2] for pair in feats.split("|") if pair != "_")


def join_features(features: Iterable[tuple[str, str]]) -> str:
    """FEATS in UD's order: by name, ignoring case."""
    return "|".join(sorted((f"{name}={value}" for name, value in features), key=str.lower)) or "_"
