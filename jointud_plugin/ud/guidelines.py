"""UD's universal rules for trees, as its validator has them, and where a sentence breaks them.

Each rule has a name, such as `single obj`, so that a treebank can be excused the ones it breaks.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from jointud_plugin.ud.features import split_features

PUNCTUATION_CROSSES = "crossing punct"
OBLIQUE_OF_NOMINAL = "nominal obl"

NOMINAL_TAGS = frozenset({"NOUN", "PROPN", "PRON"})
NOMINAL_RELATIONS = frozenset("nsubj obj iobj obl vocative dislocated expl nmod".split())
CLAUSE_RELATIONS = frozenset({"cop", "nsubj", "csubj"})
"""A nominal with one of these dependents is a predicate, and so may have an oblique."""

_HEAD_FIRST = ("conj", "fixed", "flat", "appos", "goeswith")
_ONLY_TAGS = {
    "det": "DET PRON",
    "nummod": "NUM NOUN SYM",
    "advmod": "ADV ADJ CCONJ DET PART SYM",
    "expl": "PRON DET PART",
    "aux": "AUX",
    "cop": "AUX PRON DET SYM",
    "punct": "PUNCT",
}
_NEVER_TAGS = {
    "case": "PROPN ADJ PRON DET NUM AUX",
    "mark": "NOUN PROPN ADJ PRON DET NUM AUX INTJ",
    "cc": "NOUN PROPN ADJ PRON DET NUM VERB AUX INTJ",
    "fixed": "PROPN",
}
_ANY_WORDS = "goeswith reparandum conj punct"
_ONLY_DEPENDENTS = {
    **dict.fromkeys(("case", "mark", "clf"), f"{_ANY_WORDS} fixed cc advmod obl"),
    **dict.fromkeys(("aux", "cop"), f"{_ANY_WORDS} fixed cc"),
    "det": f"{_ANY_WORDS} fixed cc advmod obl det case clf flat compound discourse parataxis",
    "cc": f"{_ANY_WORDS} fixed",
    "fixed": _ANY_WORDS,
    "goeswith": "punct",
    "punct": "punct",
}


def universal(relation: str) -> str:
    """`nsubj` for `nsubj:pass`."""
    return relation.partition(":")[0]


def outward_tag(upos: str, feats: str) -> str:
    """The UPOS that a word has for its relation: that of the whole expression, if it heads one."""
    return split_features(feats).get("ExtPos", upos)


def is_negation(upos: str, feats: str) -> bool:
    """Whether the word may be an `advmod` of any function word."""
    return upos in ("PART", "ADV") and split_features(feats).get("Polarity") == "Neg"


def direction_rule(relation: str) -> str:
    """The rule that the relation breaks if its head comes after it, or else empty."""
    return f"direction {universal(relation)}" if universal(relation) in _HEAD_FIRST else ""


def tag_rule(relation: str, upos: str) -> str:
    """The rule that a word of this UPOS breaks by having the relation, or else empty."""
    relation = universal(relation)
    is_wrong = (
        upos not in _ONLY_TAGS.get(relation, upos).split()
        or upos in _NEVER_TAGS.get(relation, "").split()
        or (upos == "PUNCT" and relation not in ("punct", "root"))
    )
    return f"tag {relation} {upos}" if is_wrong and upos not in ("", "_") else ""


def leaf_rule(head_relation: str, relation: str, negation: bool = False) -> str:
    """The rule that a function word breaks by having this dependent, or else empty."""
    head_relation, relation = universal(head_relation), universal(relation)
    allowed = relation in _ONLY_DEPENDENTS.get(head_relation, relation).split()
    excused = negation and relation == "advmod" and head_relation != "punct"
    return "" if allowed or excused else f"leaf {head_relation} {relation}"


def single_rule(relation: str) -> str:
    """The rule that a second dependent of this kind would break, or else empty."""
    if universal(relation) in ("nsubj", "csubj") and not relation.endswith(":outer"):
        return "single subj"
    return "single obj" if universal(relation) == "obj" else ""


def breaches(
    heads: Sequence[int], relations: Sequence[str], upos: Sequence[str], feats: Sequence[str]
) -> Iterator[tuple[int, str]]:
    """The position and the rule of each breach in a whole tree. `heads` are HEAD values."""
    dependents: dict[int, list[str]] = defaultdict(list)
    for head, relation in zip(heads, relations, strict=True):
        dependents[head - 1].append(relation)
    arcs = [sorted((word, head - 1)) for word, head in enumerate(heads)]
    for word, (head, relation) in enumerate(zip((h - 1 for h in heads), relations, strict=True)):
        if head < 0:
            continue
        single, (first, last) = single_rule(relation), arcs[word]
        rules = [
            tag_rule(relation, outward_tag(upos[word], feats[word])),
            direction_rule(relation) if head > word else "",
            leaf_rule(relations[head], relation, is_negation(upos[word], feats[word])),
            single if single and list(map(single_rule, dependents[head])).count(single) > 1 else "",
        ]
        if universal(relation) == "punct":
            if any(a < first < b < last or first < a < last < b for a, b in arcs):
                rules.append(PUNCTUATION_CROSSES)
        elif universal(relation) == "obl" and upos[head] in NOMINAL_TAGS:
            is_clause = not CLAUSE_RELATIONS.isdisjoint(map(universal, dependents[head]))
            if universal(relations[head]) in NOMINAL_RELATIONS and not is_clause:
                rules.append(OBLIQUE_OF_NOMINAL)
        yield from ((word, rule) for rule in rules if rule)
