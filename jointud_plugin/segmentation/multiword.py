"""Tokens that are several words in some contexts only, such as French `des`.

UDPipe splits a token always or never. A logistic regression over the neighbours decides instead.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

Token = tuple[str, Sequence[str]]
"""A surface form and, if it is a multiword token, its words."""


class Rule(TypedDict):
    """The words of a token, and the weight of each feature of `context` for splitting it."""

    words: list[str]
    weights: dict[str, float]


def context(forms: Sequence[str], index: int) -> list[str]:
    """The features of the token at `index`."""
    features = ["bias", f"form {forms[index]}"]
    for offset in (-2, -1, 1, 2):
        inside = 0 <= index + offset < len(forms)
        form = forms[index + offset].lower() if inside else ""
        features.append(f"{offset} {form}")
        if offset < 2:
            features += [f"{offset} -{form[-length:]}" for length in (1, 2, 3, 4)]
            features.append(f"{offset} {form[:5]}-")
    return features


def resplit(rules: Mapping[str, Rule], tokens: list[Token]) -> list[Token]:
    """Split or join each token that has a rule, as its neighbours suggest."""
    forms = [form for form, _ in tokens]
    for index, form in enumerate(forms):
        if rule := rules.get(form.lower()):
            weights = rule["weights"]
            split = sum(weights.get(feature, 0.0) for feature in context(forms, index)) > 0
            tokens[index] = form, in_case_of(form, rule["words"]) if split else ()
    return tokens


def in_case_of(form: str, words: list[str]) -> list[str]:
    """The lower-case `words` of the token `form`, with its capitals."""
    if form.isupper():
        return [word.upper() for word in words]
    return [words[0].capitalize(), *words[1:]] if form[0].isupper() else words
