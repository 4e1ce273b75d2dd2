import numpy as np

from jointud_plugin.coding.tags import Slot, TagCoder

NOUN, VERB = ("NOUN", "_", "Case=Nom"), ("VERB", "_", "Tense=Past")
SLOTS = [
    Slot("upos", "", ["NOUN", "VERB"]),
    Slot("feats", "Tense", ["_", "Past"]),
    Slot("feats", "Case", ["_", "Nom"]),
]
SCORES = np.array([[1.0, 0, 0, 3, 0, 1]])


def chosen(agreement):
    coder = TagCoder(SLOTS, [NOUN, VERB], agreement)
    ids, tags = coder.choose(SCORES)
    assert coder.decode(ids) == tags
    return tags[0]


def test_a_known_combination_wins_only_within_the_margin():
    assert chosen(0) == chosen(1.5) == ("NOUN", "_", "Case=Nom|Tense=Past")
    assert chosen(2.5) == VERB


def test_gaps_are_filled_to_agree():
    coder = TagCoder(SLOTS, [NOUN, VERB], 0)
    for given, wanted in [(("NOUN", "", ""), NOUN), (("", "", "Tense=Past"), VERB)]:
        assert coder.decode(coder.complete(SCORES[0], given, {})[None]) == [wanted]


def test_gaps_and_unseen_labels_are_ignored():
    ids = TagCoder(SLOTS, [], 0).encode([("", "_", "Case=Dat"), VERB])
    assert ids.tolist() == [[-1, 0, -1], [1, 1, 0]]
