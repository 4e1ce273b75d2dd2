"""Learning what a segmenter keeps in tables: its features, hyphens and rules for words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from jointud_plugin.segmentation.conventions import Conventions
from jointud_plugin.segmentation.features import FeatureTable
from jointud_plugin.segmentation.hyphenation import Hyphenation
from jointud_plugin.segmentation.network import SegmenterTables
from jointud_plugin.segmentation.word_rules import (
    FIRST_RULE,
    LISTED,
    NEW_TOKEN,
    NEW_WORD,
    UNCHANGED,
    Rule,
    WordRules,
    letters_of,
)
from jointud_plugin.training.segmenters.gold import GoldSentence, GoldText, GoldToken

_NO_CHANGE = ("", "")
_MIN_FORMS = 3
"""A rule that fewer distinct tokens follow is not tried on others."""
_MAX_RULES = 300
_MIN_COUNT = 2
_BEFORE_HYPHEN = re.compile(r"(\w+)-(?=\w)")

Split = tuple[str, str]
"""A token and its parts, in lower-case letters."""
Labels = tuple[int, int]
"""Of a rule for the start and one for the end."""


def learn_tables(
    text: GoldText, taught: Sequence[GoldSentence], max_rows: int
) -> tuple[SegmenterTables, dict[Split, Labels]]:
    """The tables, and the labels that give each split of the treebank.

    Of the sentences that were `taught`, the tables keep nothing but hashes.
    """
    word_rules, labels = _learn_word_rules(Counter(split_of(t) for t in text.tokens if t.parts))
    all_atoms = GoldText.of([[text.tokens, *taught]]).atoms if taught else text.atoms
    tables = SegmenterTables(
        FeatureTable.from_atoms(all_atoms, _MIN_COUNT, max_rows),
        Conventions.learn(text.atoms, text.ends_token(), {t.form for t in text.tokens}),
        _learn_hyphenation(text.tokens),
        word_rules,
    )
    return tables, labels


def split_of(token: GoldToken) -> Split:
    """The token and its parts as the rules see them."""
    return letters_of(token.form).lower(), letters_of(token.parts).lower()


def _learn_hyphenation(tokens: Sequence[GoldToken]) -> Hyphenation:
    conjunctions = {token.form for token in tokens if token.upos == "CCONJ"}
    after_open = Counter(
        second.form
        for first, second in pairwise(tokens)
        if first.spaced and first.form.endswith("-") and first.form[0].isalpha()
    )
    conjunctions.update(form for form, count in after_open.items() if count >= _MIN_COUNT)
    text = "".join(token.form + " " * token.spaced for token in tokens)
    return Hyphenation(_lower_case(conjunctions), _lower_case(_BEFORE_HYPHEN.findall(text)))


def _lower_case(forms: Iterable[str]) -> list[str]:
    return sorted({form.lower() for form in forms if form.isalpha()})


def _learn_word_rules(splits: Counter[Split]) -> tuple[WordRules, dict[Split, Labels]]:
    """Any of a token's words could be its stem. Take the one whose rules most others follow."""
    options = {split: list(_rule_pairs(*split)) for split in splits}
    pairs = {split: fitting[0] for split, fitting in options.items() if fitting}
    counts = _count_rules(pair for fitting in options.values() for pair in fitting)

    def support(pair: tuple[Rule, Rule]) -> int:
        return min(
            (count[rule] for count, rule in zip(counts, pair, strict=True) if rule != _NO_CHANGE),
            default=0,
        )

    pairs = {split: max(options[split], key=support) for split in pairs}
    start_rules, end_rules = (
        [
            rule
            for rule, forms in count.most_common(_MAX_RULES)
            if forms >= _MIN_FORMS and rule != _NO_CHANGE
        ]
        for count in _count_rules(pairs.values())
    )
    start_labels, end_labels = (
        {_NO_CHANGE: UNCHANGED} | {rule: label for label, rule in enumerate(rules, FIRST_RULE)}
        for rules in (start_rules, end_rules)
    )
    listed: dict[str, str] = {}
    labels = {}
    for split, _ in splits.most_common():
        start, end = pairs.get(split, (None, None))
        if start in start_labels and end in end_labels:
            labels[split] = start_labels[start], end_labels[end]
        else:
            listed.setdefault(*split)
            labels[split] = UNCHANGED, LISTED
    return WordRules(start_rules, end_rules, listed), labels


def _count_rules(pairs: Iterable[tuple[Rule, Rule]]) -> tuple[Counter[Rule], Counter[Rule]]:
    pairs = list(pairs)
    return Counter(start for start, _ in pairs), Counter(end for _, end in pairs)


def _rule_pairs(form: str, parts: str) -> Iterator[tuple[Rule, Rule]]:
    """For each part, the rules that are left if what it shares with `form` is the stem."""
    matcher = SequenceMatcher(None, form, parts, autojunk=False)
    for part in re.finditer(f"[^{NEW_WORD}{NEW_TOKEN}]+", parts):
        in_form, in_parts, size = matcher.find_longest_match(0, len(form), *part.span())
        if size:
            start = form[:in_form], parts[:in_parts]
            yield start, (form[in_form + size :], parts[in_parts + size :])
