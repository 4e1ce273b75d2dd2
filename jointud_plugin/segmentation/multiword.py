"""Tokens that are several words in some contexts only, such as French `des`.

UDPipe splits a token always or never. A logistic regression over the neighbours decides instead.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from jointud_plugin.segmentation.udpipe import Token


class Rule(TypedDict):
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
    forms = [form for form, _ in tokens]
    for index, form in enumerate(forms):
        if rule := rules.get(form.lower()):
            weights = rule["weights"]
            split = sum(weights.get(feature, 0.0) for feature in context(forms, index)) > 0
            tokens[index] = form, _in_case_of(form, rule["words"]) if split else ()
    return tokens


def _in_case_of(form: str, words: list[str]) -> list[str]:
    if form.isupper():
        return [word.upper() for word in words]
    return [words[0].capitalize(), *words[1:]] if form[0].isupper() else words
