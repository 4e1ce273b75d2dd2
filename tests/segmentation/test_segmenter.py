"""Our own segmenter: what holds for any model, and what it learns from a treebank."""

import re
from unicodedata import normalize

import numpy as np
import pytest
from allennlp.common import Params
from helpers import rebuilt
from hypothesis import given, settings
from hypothesis import strategies as st

from jointud_plugin import JointUDError
from jointud_plugin.segmentation.atoms import find_atoms
from jointud_plugin.segmentation.boundaries import ENDS_SENTENCE, find_boundaries
from jointud_plugin.segmentation.case_evidence import case_evidence
from jointud_plugin.segmentation.conventions import Conventions
from jointud_plugin.segmentation.lines import Lines
from jointud_plugin.segmentation.long_tokens import MAX_TOKEN
from jointud_plugin.segmentation.passages import MAX_SPACES, passages
from jointud_plugin.segmentation.splitter import Splitter
from jointud_plugin.training.segmenters.base import SegmenterTraining
from jointud_plugin.training.segmenters.gold import gold_sentences, shows_spacing
from jointud_plugin.ud.sentences import FORM, parse_sentences


def split(splitter, text, input_format="text"):
    by_passage = splitter.sentences(list(passages([text], input_format)), input_format)
    return [sentence for passage in by_passage for sentence in passage]


def shown(sentences):
    """Words between spaces, `+` within a multiword token, and ` | ` between sentences."""
    return " | ".join(
        " ".join("+".join(word[FORM] for word in words) for _, words in sentence.tokens())
        for sentence in sentences
    )


def trained(lines, encoder=None, steps=60, judge_epochs=1000):
    """Tokens lie between spaces or, with no space in the text, `·`. `du=de+le` has two words."""
    rows = []
    for line in lines:
        number = 1
        for token, gap in re.findall("([^ ·]+)([ ·]?)", line.replace("_", "\xa0")):
            form, _, parts = token.replace("\xa0", " ").partition("=")
            misc, words = "SpaceAfter=No" if gap == "·" else "_", parts.split("+") if parts else []
            span = f"{number}-{number + len(words) - 1}" if words else str(number)
            rows.append("\t".join([span, form, *"_______", misc]))
            rows += ["\t".join([str(number + n), w, *"________"]) for n, w in enumerate(words)]
            number += len(words) or 1
        rows.append("")
    block = {
        "type": "network",
        "encoder": {"type": "residual_bilstm", "layers": 1, "hidden_dim": 14, "dropout": 0.0},
        "judge": {"epochs": judge_epochs, "dropout": 0.0},
        "dim": 28,
        "min_steps": steps,
        "max_steps": steps,
        "lr": 0.03,
        "spelling_dropout": 0.2,
    }
    gold = gold_sentences(list(parse_sentences(rows, "gold")))
    files = SegmenterTraining.from_params(Params(block)).train(gold, 1, encoder)
    return Splitter(files, open_encoder=lambda: encoder)


@pytest.fixture(scope="module")
def swedish(annotator):
    return annotator.work.splitter


@pytest.fixture(scope="module")
def with_words():
    verbs = ["do", "did", "could", "would", "should", "must"]
    nouns = ["casa", "mesa", "libro", "perro", "gato", "campo"]
    return trained(
        f"They {verb}·n't see {noun}mi={noun}+mi du=de+le park in Hà_Nội ·now·.".replace(" ·", " ")
        for verb in verbs
        for noun in nouns
    )


@pytest.mark.parametrize(
    "text, tokens",
    [
        ("”Vi går”, sa hon", "” Vi går ” , sa hon"),
        ("den kostar 149,90 eller 3/4", "den kostar 149,90 eller 3/4"),
        ("den 2031-12-24, kl 08:15", "den 2031-12-24 , kl 08:15"),
        ("se (https://a.example/b_(c)?d=1), nu", "se ( https://a.example/b_(c)?d=1 ) , nu"),
        ("till <åsa.b@example.org>.", "till < åsa.b@example.org > ."),
        ("bra👍🏽🇸🇪👨‍👩‍👧❤️slut", "bra 👍🏽 🇸🇪 👨‍👩‍👧 ❤️ slut"),
        ("log—och [sic]… slut", "log — och [ sic ] … slut"),
        ("i C++, F# och SVT:s #tagg", "i C++ , F# och SVT:s #tagg"),
        ("en \u200bkatt\u200e. \u2060 så", "en \u200bkatt\u200e . så"),
        ("i träd-\ngården och EU-\nland", "i träd- gården och EU-land"),
        ("barn-\noch träd\xad\ngård", "barn- och träd\xadgård"),
        ("kat\ufeffter می\u200cخواهم", "katter می\u200cخواهم"),
        ("se example.org/om, Www.a.se och s3://b/c", "se example.org/om , Www.a.se och s3://b/c"),
        (
            "se https://a.se/x،\u200e ...иван@почта.рф",
            "se https://a.se/x ،\u200e ... иван@почта.рф",
        ),
        ("på https://a.se/lång-\nväg nu", "på https://a.se/lång-väg nu"),
        ("kul:) ja :-D nej ;( (se 5:)", "kul :) ja :-D nej ;( ( se 5 : )"),
        ("en katt.¹ Den har ۱۲٫۵ m²", "en katt . ¹ Den har ۱۲٫۵ m²"),
        ("e-\npost och शब्दा-\nवली", "e-post och शब्दा- वली"),
        ("på 1990-\noch 2000-talet", "på 1990- och 2000-talet"),
    ],
    ids=range(19),
)
def test_what_the_treebank_never_had_is_split_as_is_usual(swedish, text, tokens):
    assert shown(split(swedish, text)).replace(" | ", " ") == tokens


def test_a_list_is_sentences_and_a_wrapped_number_is_not_a_list(swedish):
    text = "Ta med:\n1. en katt\n2. en hund\n\n• mat\n• en såg"
    lengths = [len("".join(w[FORM] for w in s.words)) for s in split(swedish, text)]
    assert lengths == [6, 8, 8, 4, 6]
    wrapped = "Hunden jagade katten i trädgården – och\n– sade hon – sprang den in i garaget."
    assert shown(split(swedish, wrapped)) == shown(split(swedish, wrapped.replace("\n", " ")))


@pytest.mark.parametrize(
    "text, sentence_starts, markers",
    [
        ("A. Första\nB. Andra", ["B."], ["A.", "B."]),
        ("IV. Fyra\nV. Fem", ["V."], ["IV.", "V."]),
        ("2.9. nio\n2.10. tio", ["2."], ["2.9.", "2.10."]),
        ("一、苹果\n二、香蕉", ["二、"], ["一、", "二、"]),
        ("\u200f• אחת\n\u200f• שתיים", ["\u200f•"], ["\u200f•", "\u200f•"]),
        ("# Rubrik\nEn text om hundar och katter", ["En"], ["#"]),
        ("Rubrik\n======\nEn text", ["En"], []),
        ("第一章\n今天天气很好，我们去公园散步。", ["今天"], []),
        ("Mötet börjar i dag kl.\n14. Sedan gick nog även\nvi. Det var allt", [], []),
        (
            "Hon kom sent till oss\n- som alltid - och hon\ngick tidigt hem i natt\n- tyvärr",
            [],
            [],
        ),
        ("Se adressen\nhttps://example.org/a/very/long/path/to/it\nSom hon gav\nOss", [], []),
    ],
    ids=range(11),
)
@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
def test_lists_and_headings_differ_from_wrapped_lines(text, sentence_starts, markers, line_break):
    text, lines = text.replace("\n", line_break), Lines()
    lines.add_paragraph(text, 0, len(text))
    assert [text[start : start + 2] for start in lines.sentence_starts] == sentence_starts
    assert [text[start:end] for start, end in lines.markers] == markers
    assert not lines.after_short


def corrected(text, ends_after=None):
    """What the rules make of a network that keeps every stop, and ends sentences at one sign."""
    atoms = find_atoms(text)
    forms = np.array([text[start:end] for start, end in zip(atoms.starts, atoms.ends, strict=True)])
    scores = np.tile([9.0, 0.0, -3.0], (len(atoms), 1))
    scores[forms == ends_after, ENDS_SENTENCE] = 3
    is_known, conventions = (
        np.isin(forms, ["vi", "kl", "Dr", "?", "!"]),
        Conventions({}, [], ["kl"]),
    )
    is_end, log_odds = find_boundaries(text, atoms, scores, is_known, conventions, Lines())
    gaps = np.where(is_end, np.where(log_odds > 0, " | ", " "), "")
    return "".join(np.char.add(forms, gaps)).removesuffix(" | ")


@pytest.mark.parametrize(
    "text, ends_after, expected",
    [
        ("Nu går vi. Kom kl. Fem", None, "Nu går vi . | Kom kl. Fem"),
        ("Se rapport.pdf. Eller t.ex. Dr. Berg", None, "Se rapport.pdf . Eller t.ex. Dr. Berg"),
        ("Det är ca. 5 st", ".", "Det är ca. 5 st"),
        ("Hej M. Berg", "M", "Hej M. Berg"),
        ("« Oui ! » Il part", "!", "« Oui ! » | Il part"),
        ("« Oui ! » dit Anne", "!", "« Oui ! » dit Anne"),
        ("Ja! »Nein« sagt er", "!", "Ja ! | » Nein « sagt er"),
        ("真的？！是的", "？", "真的 ？ ！ | 是的"),
        ("Kul! :D Vi ses", "!", "Kul ! :D | Vi ses"),
        ("वह आया। मैं गया", None, "वह आया । | मैं गया"),
        ('Hon sa "hej". Vi ses', "hej", 'Hon sa " hej " . | Vi ses'),
        ("Det regnar. Berg kom", None, "Det regnar . | Berg kom"),
        ("Fråga Prof. Berg", None, "Fråga Prof . Berg"),
        ("Ja ? Berg kom", None, "Ja ? | Berg kom"),
        ("regnar det ? berg kom", None, "regnar det ? | berg kom"),
        ("DET REGNAR. BERG KOM", None, "DET REGNAR . | BERG KOM"),
    ],
    ids=range(16),
)
def test_rules_correct_what_is_wrong_in_any_language(text, ends_after, expected):
    assert corrected(text, ends_after) == expected


@pytest.mark.parametrize("piece", ["x", "\u200b", "ab-\n"], ids=["letters", "invisible", "broken"])
def test_an_endless_token_is_cut_and_kept(with_words, piece):
    sentences = split(with_words, text := f"x{piece * MAX_TOKEN}xx\n\nThey see du park.")
    assert max(len(word[FORM]) for s in sentences for word in s.words) <= MAX_TOKEN
    assert shown(sentences[-1:]) == "They see de+le park ."
    assert rebuilt("".join(map(str, sentences))) == text


def test_a_wrap_before_nothing_visible_is_spacing(swedish):
    assert rebuilt("".join(map(str, split(swedish, text := "中\n\u200d")))) == text


@pytest.mark.parametrize(
    "lines",
    [["Hej"], ["."], ["\u200b Hej \u200b"], ["100_000 du=du a·b·c x=y+z"]],
    ids=["one word", "one sign", "invisible", "odd tokens"],
)
def test_the_least_of_treebanks_gives_a_segmenter(lines):
    def encoder(runs):
        return np.ones((sum(map(len, runs)), 1, 2), np.float32)

    sentences = split(trained(lines, encoder, steps=2, judge_epochs=1), "Vi går, nu.\n\nJa")
    assert shown(sentences).replace(" | ", " ") == "Vi går , nu . Ja"


def test_typography_makes_no_difference(swedish):
    plain = '"Flickan fick flera fina blommor..." Vi såg dem. Hunden sover.'
    fancy = "“Flic\xadkan ﬁck ﬂera ﬁna blom\u200bmor…” Vi sa\u030ag dem. Hunden sover."
    lengths = [[len(s.words) for s in split(swedish, text)] for text in (plain, fancy)]
    assert lengths[0] == lengths[1]


ANY_TEXT = st.lists(
    st.one_of(
        st.characters(codec="utf-8", exclude_characters="\0"),
        st.sampled_from(
            [*" \n\r.-\xad\u200d\ufeff•", "-\n", "www.", "a@b.c", "n't", "casami", "du"]
        ),
        st.sampled_from(["\n\n", "中\n文", "Hà Nội", "ﷺ", "1. ", "🇸", "ไทย"]),
    ),
    max_size=30,
).map("".join)


@settings(max_examples=200)
@given(ANY_TEXT, st.sampled_from(["text", "lines"]))
def test_any_unicode_text_can_be_rebuilt(with_words, text, input_format):
    output = "".join(map(str, split(with_words, text, input_format)))
    assert rebuilt(output) == (text if text.replace("\ufeff", "").strip() else "")


@settings(max_examples=30)
@given(ANY_TEXT, ANY_TEXT)
def test_a_paragraph_does_not_depend_on_its_neighbours(swedish, before, after):
    paragraph = "Vi köpte bl.a. mjölk. hon sov; Anna läste: En bok. " * 25
    alone, together = (
        shown(split(swedish, text)) for text in (paragraph, f"{before}\n\n{paragraph}\n\n{after}")
    )
    assert f"| {alone} |" in f"| {together} |"


def test_unseen_tokens_are_split_by_the_rules_of_seen_ones(with_words):
    text = "They mightn’t see Torremi du park in Hà Nội now."
    expected = "They might n’t see Torre+mi de+le park in Hà Nội now ."
    assert shown(split(with_words, text)) == expected
    assert shown(split(with_words, text.upper())) == expected.upper()
    assert normalize("NFC", shown(split(with_words, normalize("NFD", text)))) == expected


def test_a_script_without_spaces_is_split_and_its_wrapped_lines_are_joined():
    people, things = ["我们", "老师", "他", "学生"], ["音乐", "书", "足球", "电影"]
    splitter = trained(f"{who}·喜欢·{what}·。·" for who in people for what in things)
    sentences = split(splitter, text := "学生喜\n欢足球。他\r\n喜欢书。")
    assert shown(sentences) == "学生 喜欢 足球 。 | 他 喜欢 书 。"
    assert sentences[1].comments() == ["# text = 他喜欢书。"]
    assert rebuilt("".join(map(str, sentences))) == text


def test_a_treebank_without_punctuation_still_splits_it_off():
    words = "alors je vois bien que tu viens ici demain".split()
    splitter = trained((" ".join(words[n:] + words[:n]) for n in range(9)), steps=100)
    text = "Alors je vois bien, que tu viens ici demain. Tu viens (ici) demain?"
    expected = "Alors je vois bien , que tu viens ici demain . | Tu viens ( ici ) demain ?"
    assert shown(split(splitter, text)) == expected


def test_a_transformer_decides_the_ends_that_spelling_leaves_open():
    generator = np.random.default_rng(0)
    # No spelling recurs, so only the transformer, which reads the middle letter, can tell.
    words = ["".join(generator.choice(list("bdfgklmnprst"), 10)) for _ in range(500)]
    words = [word[:4] + "ae"[generator.random() < 0.3] + word[4:] for word in words]
    lines = re.sub(r"(\b\w{4}e\w+) ", "\\1\n", " ".join(words)).split("\n")

    def encoder(runs):
        return np.array([[[f[4:5] == "e", 0]] for run in runs for f in run], np.float32)

    splitter = trained(lines[:-8], encoder, steps=4)
    assert shown(split(splitter, " ".join(lines[-8:]))) == " | ".join(lines[-8:])


@pytest.mark.parametrize("gap", ["\n" * 200_000, " \r\n" * 100_000], ids=["LF", "CRLF"])
def test_a_long_run_of_white_space_is_kept(swedish, gap):
    sentences = split(swedish, text := f"Hej.{gap}Hej.")
    assert shown(sentences) == "Hej . | Hej ." and rebuilt("".join(map(str, sentences))) == text


def test_white_space_that_no_line_could_record_is_refused_before_it_is_all_read():
    def endless():
        yield "Hej.\nHej."
        while True:
            yield " " * MAX_SPACES

    with pytest.raises(JointUDError, match="a.txt:2: more white space"):
        list(passages(endless(), "text", "a.txt"))


def test_a_passage_without_spaces_counts_by_its_length():
    assert sum(passage.size for passage in passages(["字" * 500_000], "text")) >= 100_000


@pytest.mark.parametrize("form, is_shown", [("a", True), ("\u200b", False)])
def test_invisible_text_teaches_no_spacing(form, is_shown):
    rows = ["\t".join(["1", form, *"_______", "SpaceAfter=No"])]
    assert shows_spacing(parse_sentences(rows, "gold")) == is_shown


@pytest.mark.parametrize(
    "text, is_doubted",
    [("Vous? dit Anne", True), ("vous? dit anne", False), ("Vous? 네", False), ("V? Oui", False)],
)
def test_a_small_letter_counts_against_an_end_only_among_capitals(text, is_doubted):
    atoms = find_atoms(f"{text}\n\nAutre", [len(text) + 2])
    everywhere = np.ones(len(atoms))
    evidence = case_evidence(f"{text}\n\nAutre", atoms, everywhere > 0, everywhere)
    assert (evidence[1] < 0) == is_doubted
