from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from jointud_plugin.ud.drawing import doubtful_values, draw_tree
from jointud_plugin.ud.sentences import DEPREL, HEAD, LEMMA, MISC, UPOS, Sentence, parse_sentences


def tree(forms, heads):
    sentence = Sentence.from_forms(forms)
    for word, head in zip(sentence.words, heads, strict=True):
        word[HEAD], word[DEPREL] = str(head), "nmod:poss" if head else "root"
    return sentence


def groups(sentence, kind, **options):
    return ElementTree.fromstring(draw_tree(sentence, **options)).findall(f"*[@class='{kind}']")


def texts(group):
    return [text.text for text in group.findall("{*}text")]


def middles(sentence):
    return [int(word.find("{*}text").get("x")) for word in groups(sentence, "word")]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.text(min_size=1), st.integers(-1, 9)), max_size=8))
def test_any_words_and_heads_give_well_formed_svg(pairs):
    sentence = tree([form for form, _ in pairs], [head for _, head in pairs])
    drawable = [h for n, (_, h) in enumerate(pairs, 1) if 0 <= h <= len(pairs) and h != n]
    assert len(groups(sentence, "word")) == len(pairs)
    assert len(groups(sentence, "arc")) == len(drawable)


def test_markup_stays_text():
    markup = '"><script>alert(1)</script>'
    sentence = tree([markup], [0])
    for column in (LEMMA, UPOS, DEPREL):
        sentence.words[0][column] = markup
    assert "<script" not in draw_tree(sentence)
    assert texts(groups(sentence, "word")[0]) == [markup] * 3


def test_right_to_left_words_run_from_the_right():
    places = middles(tree(["IBM", "היא", "חברה", "."], [3, 3, 0, 3]))
    assert places == sorted(places, reverse=True)


def test_a_hundred_short_words_leave_room_for_every_label():
    places = middles(tree(["i"] * 100, range(100)))
    assert min(after - before for before, after in zip(places, places[1:], strict=False)) > 70


def test_a_longer_arc_goes_above_a_shorter():
    arcs = groups(tree("abc", [3, 3, 0]), "arc")
    short, long, root = (int(arc.find("{*}text").get("y")) for arc in arcs)
    assert 0 < root < long < short


def test_a_sentence_without_heads_has_only_words():
    sentence = Sentence.from_forms(["a", "b"])
    assert list(map(texts, groups(sentence, "word"))) == [["a"], ["b"]]
    assert not groups(sentence, "arc")


def test_marked_and_doubtful_values():
    sentence = tree("ab", [2, 0])
    sentence.words[0][UPOS] = "DET"
    sentence.words[0][MISC] = "SpaceAfter=No|UposProb=0.400|HeadProb=0.500|DeprelProb=0.990"
    assert doubtful_values(sentence.words[0]) == {"upos": 0.4, "head": 0.5}
    assert texts(groups(sentence, "word")[0]) == ["a", "DET?"]
    assert draw_tree(sentence).count("stroke-dasharray") == 1
    assert list(map(texts, groups(sentence, "arc marked", marked={2}))) == [["root"]]


def test_a_multiword_token_is_shown_under_its_words():
    lines = [start + "\t_" * 8 for start in ("1-2\tdu", "1\tde", "2\tle")]
    assert list(map(texts, groups(next(parse_sentences(lines, "")), "token"))) == [["du"]]
