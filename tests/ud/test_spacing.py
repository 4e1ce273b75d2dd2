from helpers import conllu
from hypothesis import given
from hypothesis import strategies as st

from jointud_plugin.ud.sentences import MISC, blank_row, sentences_of
from jointud_plugin.ud.spacing import running_text, spacing_notes, spacing_of

spaces = st.text(" \t\r\n\xa0\u2028", max_size=3)


def text_of(*sentences):
    return "".join(running_text(sentences_of("".join(sentences), "f")))


@given(spaces, st.text("a|\\s= \n", min_size=1, max_size=5), spaces)
def test_the_notes_give_back_the_spacing(before, token, after):
    row = blank_row("1", token.replace("\n", " "))
    row[MISC] = spacing_notes(before, token, after)
    assert spacing_of(row) == (before, token, after)


def test_sentences_are_parted_as_their_script_and_their_notes_say():
    assert text_of(conllu("Vi, går", "De, går")) == "Vi går De går\n"
    assert text_of(conllu("Ja _ _ _ _ _ _ _ SpaceAfter=No", "Nej")) == "JaNej\n"
    chinese = [f"# text = {text}\n{conllu('x')}" for text in ("他说：“好。”", "2004年来了。")]
    assert text_of(*chinese) == "他说：“好。”2004年来了。\n"
    assert text_of(chinese[0], "# newpar\n", chinese[1]) == "他说：“好。”\n\n2004年来了。\n"
    assert text_of(conllu("韓國, 사람이다.", "좋다.")) == "韓國 사람이다. 좋다.\n"
