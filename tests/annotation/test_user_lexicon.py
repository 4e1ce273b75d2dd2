import pytest
from helpers import write

from jointud_plugin import JointUDError
from jointud_plugin.annotation.user_lexicon import UserLexicon

SAVED = {
    "pos": "form\tpos\tlemma\nsåg\tNOUN\tSÅG\nigår\t\ti går\n",
    "upostag": "FORM\tLEMMA\tUPOSTAG\nsåg\tSÅG\tnoun\nigår\ti går\n",
    "lemma-first": "Lemma\tWord\tOrdklass\tNote\nSÅG\tsåg\tNOUN\tx\ni går\tigår\n",
    "all-quoted": '"såg"\t"NOUN"\t"SÅG"\n"igår"\t""\t"i går"\n',
    "commas": 'såg,NOUN,SÅG\r\n"igår",,"i går"\r\n',
    "semicolons": "My lemmas, 2024;;\n;;\nform;upos;lemma\nsåg;NOUN;SÅG\nigår;;i går\n;;\n",
    "empty-columns": "\tsåg\t\tNOUN\tSÅG\t\n\tigår\t\t\ti går\t\n",
    "short-rows-padded": "# mine\t\t\nsåg\tNOUN\tSÅG\nigår\ti går\t\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_lexicon_is_read_however_it_was_saved(tmp_path, name):
    lexicon = UserLexicon(write(tmp_path / "l", SAVED[name]))
    asked = [("såg", "NOUN"), ("såg", "VERB"), ("Igår", "ADV"), ("SÅG", "X")]
    assert [lexicon.look_up(*pair) for pair in asked] == ["SÅG", None, "i går", None]


def test_lemmas_that_look_like_tags_and_forms_that_look_like_syntax(tmp_path):
    content = 'parts\tpart\t\nde\tdet\n"\tquote\n,\tcomma\n#\thash\n'
    lexicon = UserLexicon(write(tmp_path / "l", content))
    lemmas = [lexicon.look_up(form, "X") for form in ("parts", "de", '"', ",", "#")]
    assert lemmas == ["part", "det", "quote", "comma", "hash"]


@pytest.mark.parametrize(
    "content, fault",
    [
        ("igår\tnoun\t\n", ":1: igår has the UPOS noun but no lemma"),
        ("en\tDET\tett\nigår\tnoun\t\n", ":2: igår has the UPOS noun but no lemma"),
        ("form\tupos\tlemma\nigår\tnoun\t\n", ":2: expected"),
        ("form\tpos\tlemma\nsåg\tVB\tse\n", ":2: VB is not a UPOS tag"),
        ("Lemma\tOrd\nse\tsåg\n", ":1: the header names no column of forms"),
        ("såg\tse\nform\tlemma\n", ":1: an entry above the header"),
    ],
)
def test_what_would_be_misread_is_refused_by_line(tmp_path, content, fault):
    with pytest.raises(JointUDError, match=fault):
        UserLexicon(write(tmp_path / "l", content))
