"""The ways in which two words of a treebank can be alike, and so should be annotated alike."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from sys import intern

from jointud_plugin.ud.examples import NO_HEAD, Example

Traits = dict[str, list[str]]
"""By the name of a trait, its value for each word of the treebank."""
Context = tuple[str, ...]
"""The names of some traits. Words that agree in them all share the context."""

_TRIGRAM = ("word_before", "word", "word_after")
_FUNCTION_RELATIONS = ("case", "mark", "cc", "cop", "aux")

SAME_CONTEXT: dict[str, Context] = {
    "lemma": ("form", "upos", "feats"),
    "upos": _TRIGRAM,
    "xpos": (*_TRIGRAM, "upos"),
    "feats": (*_TRIGRAM, "upos"),
}
"""By column, a context so narrow that different values in it are worth a look."""

PROPOSING: dict[str, list[Context]] = {
    "lemma": [SAME_CONTEXT["lemma"], ("word", "upos"), ("word",), ("ending", "upos", "feats")],
    "upos": [SAME_CONTEXT["upos"], ("word",), ("xpos", "feats"), ("deprel", "dependents")],
    "xpos": [SAME_CONTEXT["xpos"], ("word", "upos"), ("upos", "feats")],
    "feats": [SAME_CONTEXT["feats"], ("word", "upos"), ("ending", "upos", "xpos")],
    "head": [],
    "deprel": [
        ("word", "head_upos", "side"),
        ("upos", "head_upos", "side", "function_words"),
    ],
}
"""By column, the contexts whose commonest values are weighed against the given one."""

SUPPORTING: dict[str, list[Context]] = {
    "lemma": [
        ("form",),
        ("long_ending", "upos"),
        ("last_letter", "upos", "feats"),
        ("upos", "feats", "shape"),
    ],
    "upos": [
        ("word", "deprel"),
        ("word", "xpos", "feats"),
        ("word", "upos_after"),
        ("word", "upos_before"),
        ("lemma",),
        ("xpos",),
        ("feats",),
        ("deprel",),
        ("deprel", "head_upos", "side"),
        ("dependents",),
        ("upos_before", "upos_after"),
        ("ending", "shape"),
    ],
    "xpos": [("word", "upos", "feats"), ("word", "deprel"), ("lemma", "upos"), ("upos", "deprel")],
    "feats": [
        ("word", "xpos"),
        ("word", "upos", "deprel"),
        ("word", "head_feats"),
        ("lemma", "upos"),
        ("upos", "xpos"),
        ("upos", "deprel", "head_feats"),
    ],
    "head": [("deprel",), ("deprel", "upos"), ("deprel", "word"), ("deprel", "function_words")],
    "deprel": [
        ("word",),
        ("lemma", "head_lemma"),
        ("upos", "xpos", "feats"),
        ("upos", "head_upos", "side"),
        ("upos", "head_upos", "distance"),
        ("upos", "dependents"),
        ("upos", "function_words"),
        ("upos", "head_lemma", "side"),
        ("head_lemma", "function_words"),
        ("upos", "head_deprel", "side"),
        ("upos", "side", "siblings"),
        ("upos", "upos_before", "upos_after"),
        ("upos", "word_before"),
        ("upos", "head_feats", "side"),
        ("upos", "feats", "head_upos", "head_feats"),
        ("upos", "head_upos", "side", "dependents"),
        ("upos", "head_lemma", "side", "function_words"),
        ("function_words", "head_feats"),
        ("upos", "side", "sibling_before"),
        ("upos", "side", "sibling_after"),
        ("word", "head_deprel"),
        ("word", "sibling_after"),
        ("upos", "deprel_before", "deprel_after"),
    ],
}
"""By column, further contexts whose counts are evidence. None may hold the word's own value."""


def describe_words(examples: Iterable[Example]) -> Traits:
    """The traits of every word, end to end."""
    traits: Traits = defaultdict(list)
    for example in examples:
        for word in _describe_sentence(example):
            for name, value in word.items():
                traits[name].append(intern(value))
    return dict(traits)


def number_contexts(traits: Traits, context: Context) -> list[int]:
    """For each word, a number that it shares with just the words that share `context` with it."""
    numbers: dict[tuple[str, ...], int] = {}
    keys = zip(*(traits[name] for name in context), strict=True)
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _describe_sentence(example: Example) -> Iterator[dict[str, str]]:
    words = [form.lower() for form in example.form]
    dependents = defaultdict(list)
    for index, head in enumerate(example.head):
        dependents[head - 1].append(index)
    relations = {
        head: [example.deprel[index] for index in indices] for head, indices in dependents.items()
    }

    def at(values: list[str], index: int) -> str:
        return values[index] if 0 <= index < len(values) else ""

    for index, form in enumerate(example.form):
        head = example.head[index] - 1
        family = [index] if example.head[index] == NO_HEAD else dependents[head]
        place = bisect_left(family, index)
        elder = [example.deprel[sibling] for sibling in family[:place]]
        younger = [example.deprel[sibling] for sibling in family[place + 1 :]]
        function_words = {
            words[dependent]
            for dependent in dependents.get(index, ())
            if example.deprel[dependent].partition(":")[0] in _FUNCTION_RELATIONS
        }
        side = "root" if head == -1 else "" if head < 0 else "before" if head < index else "after"
        yield {
            "form": form,
            "word": words[index],
            "lemma": example.lemma[index],
            "upos": example.upos[index],
            "xpos": example.xpos[index],
            "feats": example.feats[index],
            "deprel": example.deprel[index],
            "last_letter": words[index][-1:],
            "ending": words[index][-2:],
            "long_ending": words[index][-4:],
            "shape": "small" if form == words[index] else "capital" if index else "first",
            "word_before": at(words, index - 1),
            "word_after": at(words, index + 1),
            "upos_before": at(example.upos, index - 1),
            "upos_after": at(example.upos, index + 1),
            "head_lemma": at(example.lemma, head),
            "head_upos": at(example.upos, head),
            "head_feats": at(example.feats, head),
            "head_deprel": at(example.deprel, head),
            "side": side,
            "distance": f"{side} {abs(head - index).bit_length()}" if head >= 0 else side,
            "dependents": " ".join(sorted(set(relations.get(index, ())))),
            "function_words": " ".join(sorted(function_words)),
            "siblings": " ".join(sorted({*elder, *younger})),
            "sibling_before": at(elder, len(elder) - 1),
            "sibling_after": at(younger, 0),
            "deprel_before": at(example.deprel, index - 1),
            "deprel_after": at(example.deprel, index + 1),
        }
