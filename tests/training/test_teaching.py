import gzip
import json
import shutil
import tarfile
import threading
from collections import Counter
from itertools import count
from random import Random

import pytest
from allennlp.common import Params
from helpers import DEMO, DEV, QUICK, TEST, TRAIN, allennlp, conllu, same_weights, train, write

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.dataset_reader import TreebankReader
from jointud_plugin.training import experiment
from jointud_plugin.training.data_loader import SentenceLoader
from jointud_plugin.training.progress import Progress
from jointud_plugin.training.teaching import course as courses
from jointud_plugin.training.teaching import texts
from jointud_plugin.training.teaching.course import Course
from jointud_plugin.training.teaching.labels import MARK, LabelFile, Labels, label_texts
from jointud_plugin.training.teaching.overlap import DevSentences
from jointud_plugin.training.teaching.settings import COLUMNS, pop_teaching
from jointud_plugin.training.teaching.teachers import Teacher, check_teaching
from jointud_plugin.ud.sentences import Sentence, read_sentences
from jointud_plugin.ud.spacing import text_comment

SECRET = "Zyxqvarn"


def configured(teachers, files, chosen=None, **block):
    config = experiment.read_jsonnet(str(DEMO), json.dumps(chosen or {}))
    config["teaching"] = config.get("teaching", {}) | block
    sources = experiment.Sources(teacher=list(map(str, teachers)), text=list(map(str, files)))
    return experiment.with_sources(config, sources, chosen)


def settings(teachers=("teacher",), files=("text",), **block):
    return pop_teaching(Params(configured(teachers, files, **block)))


@pytest.fixture
def text(tmp_path):
    """Sentences with a word that no treebank has, and two dev sentences, a paragraph each."""
    dev = [text_comment(sentence) for sentence in read_sentences(DEV)][:2]
    lines = [f"Nu ser {SECRET} {number} hundar." for number in range(60)]
    return write(tmp_path / "text.txt", "\n\n".join([*lines, *dev]))


def test_a_taught_run_is_recovered_exactly_and_keeps_no_guess(model, text, tmp_path, monkeypatch):
    other = write(tmp_path / "other.conllu", conllu("Quux quux NOUN NN _ 0 root") * 9)
    arguments = ["--treebank", TRAIN, "--treebank", other, "--dev", DEV]
    arguments += ["--teacher", model, "--text", text]
    changes = QUICK | {"dataset_reader.max_instances": None, "trainer.num_epochs": 3}
    changes |= {"teaching.min_gold_passes": 5, "teaching.text_format": "lines"}
    whole = train(tmp_path / "whole", *arguments, **changes)
    assert "Dropped 2 sentences that repeat the dev data" in whole.stderr
    assert "epoch  3/3" in whole.stderr

    def interrupt(self, trainer, metrics, epoch, **kwargs):
        if epoch == 2:
            raise KeyboardInterrupt

    run = tmp_path / "broken"
    with monkeypatch.context() as patch:
        patch.setattr(Progress, "on_epoch", interrupt)
        stopped = allennlp("train", DEMO, "-s", run, "-o", json.dumps(changes), *arguments)
    assert stopped.returncode == 130 and not (run / "model.tar.gz").exists()
    assert "Labelling" not in train(run, "--recover", *arguments, **changes).stderr
    assert same_weights(run, tmp_path / "whole")

    with tarfile.open(run / "model.tar.gz") as archive:
        members = {m.name: archive.extractfile(m).read() for m in archive if m.isfile()}
    assert not any(SECRET.lower().encode() in data.lower() for data in members.values())
    record = json.loads(members["jointud/training.json"])
    assert [(t["name"], t["sentences"]) for t in record["treebanks"]] == [
        ("sv_demo", 160),
        ("other", 9),
    ]
    assert record["teachers"] == ["run/model.tar.gz"] and record["model_labelled_words"] >= 300
    assert "upos" in record["dev_scores"] and record["columns"] == list(COLUMNS)
    words = Annotator.load(run, confidence=True).annotate([SECRET, "Quux"])
    assert ["Unseen" in word["misc"] for word in words] == [True, False]


def test_labelling_resumes_and_is_shared_by_content(model, text, tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "PIECE_CHARACTERS", 500)
    monkeypatch.setenv("JOINTUD_CACHE", str(tmp_path / "shared"))
    label, labelled = Teacher.label, []

    def counting(teacher, piece):
        labelled.append(piece.text)
        if len(labelled) == 3:
            raise KeyboardInterrupt
        return label(teacher, piece)

    monkeypatch.setattr(Teacher, "label", counting)
    with pytest.raises(KeyboardInterrupt):
        label_texts(settings([model], [text]), tmp_path / "a", str(TRAIN), str(DEV), cores=1)
    first = label_texts(settings([model], [text]), tmp_path / "a", str(TRAIN), str(DEV))
    del labelled[2]
    pieces = [piece.text for piece in texts.read_pieces(settings([model], [text]))]
    assert "".join(pieces) == text.read_text("utf-8")
    assert sorted(labelled) == sorted(pieces), "each piece was labelled once"

    labelled.clear()
    moved = shutil.copy(model, tmp_path / "copy.tar.gz")
    packed = write(tmp_path / "copy.gz", gzip.compress(text.read_bytes()))
    second = label_texts(settings([moved], [packed]), tmp_path / "b", str(TRAIN), str(TEST))
    assert not labelled and first.dev_sentences >= 2 and second.words > first.words
    sentences = [sentence for file in first.files for sentence in read_sentences(file.path)]
    assert all(MARK in sentence.comments() for sentence in sentences)
    assert sum(len(sentence.words) for sentence in sentences) == first.words
    assert all(SECRET in text_comment(sentence) for sentence in sentences[-2:])


def test_text_without_blank_lines_is_labelled_on_all_cores(model, tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "PIECE_CHARACTERS", 200)
    lines = "".join(f"Anna såg {number} hundar.\n" for number in range(60))
    teaching = settings([model], [write(tmp_path / "t.txt", lines)])

    def labelled_text(cores):
        labels = label_texts(teaching, tmp_path / str(cores), str(TRAIN), str(DEV), cores)
        return [str(sentence) for file in labels.files for sentence in read_sentences(file.path)]

    alone = labelled_text(1)
    label, started, both_at_work = Teacher.label, count(), threading.Barrier(2, timeout=60)

    def meeting(teacher, piece):
        if next(started) < 2:
            both_at_work.wait()
        return label(teacher, piece)

    monkeypatch.setattr(Teacher, "label", meeting)
    assert labelled_text(2) == alone and next(started) > 2


def test_conllu_is_taken_as_split_and_each_teacher_labels_it(model, paper_model, tmp_path):
    text = write(tmp_path / "t.conllu", conllu("a.b FOO BAR _ _ 0 baz, c . _ _ _ 1 baz"))
    teaching = settings([model, paper_model], [text])
    labels = label_texts(teaching, tmp_path, str(TRAIN), str(DEV))
    full, tagged = (
        block.read(Random(0))[0] for block in Course.plan(teaching, labels, 9).blocks("")
    )
    assert full.form == tagged.form == ["a.b", "c"] and full.model_labelled
    assert "BAR" not in full.upos and 0 in full.head and "baz" not in full.deprel
    assert all(tagged.upos) and tagged.head == [-1, -1] and tagged.xpos == ["", ""]


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("t.txt", b" \n\n", "t.txt: there is no text"),
        ("t.conllu", b"# only a comment\n\n", "t.conllu: there is no text"),
        ("t.txt", b"bra\nd\xe5lig", "t.txt:2: not UTF-8"),
        ("t.jsonl", b'{"body": "Hej"}', "no field is called text"),
        ("t.txt", None, "t.txt: No such file"),
    ],
)
def test_a_bad_text_is_refused(text, tmp_path, name, content, message):
    if content is not None:
        write(tmp_path / name, content)
    with pytest.raises(JointUDError, match=message):
        check_teaching(settings(files=[text, tmp_path / name]), str(TRAIN))


def test_a_teacher_with_another_tag_set_is_refused_before_any_work(model, text, tmp_path):
    gold = TRAIN.read_text("utf-8")
    renamed = write(tmp_path / "renamed.conllu", gold.replace("\tNOUN\t", "\tN\t"))
    arguments = ["--treebank", renamed, "--teacher", model, "--text", text]
    result = allennlp("train", DEMO, "-s", tmp_path / "run", *arguments)
    assert "another tag set" in result.stderr and "UPOS, such as N." in result.stderr
    assert not (tmp_path / "run").exists()
    check_teaching(settings([model], [text], columns=["lemma", "feats"]), str(renamed))
    check_teaching(settings([model], [text]), str(renamed), learned=["lemma", "feats"])

    coarser = write(tmp_path / "coarser.conllu", gold.replace("\tNOUN\t", "\tVERB\t"))
    with pytest.raises(JointUDError, match="gives an unknown UPOS, such as NOUN"):
        check_teaching(settings([model], [text]), str(coarser))


def test_a_teacher_needs_a_text():
    with pytest.raises(JointUDError, match="go together"):
        configured(["teacher"], [])


def test_teachings_overrides_yield_to_the_users_and_need_a_teacher():
    untaught = configured([], [])
    assert "teaching" not in untaught and untaught["data_loader"]["words_per_batch"] == 150
    overrides = {"model": {"word_dim": 8, "absent": {"dim": 1}}, "trainer": {"num_epochs": None}}
    taught = configured(["t"], ["x"], {"trainer.num_epochs": 7}, overrides=overrides)
    assert taught["model"]["word_dim"] == 8 and "absent" not in taught["model"]
    assert taught["trainer"]["num_epochs"] == 7


@pytest.mark.parametrize(
    "words, repeats",
    [
        ("HUNDEN sover !", True),
        ("Ja visst . Hunden sover .", True),
        ("Nej , två tre fyra fem sex sju åtta nio", True),
        ("Det är ju en bok .", True),
        ("Rubrik utan punkt det är ju en bok", True),
        ("Hunden sover inte .", False),
        ("två tre fyra fem", False),
    ],
)
def test_dev_sentences_are_found_however_they_were_split(words, repeats):
    dev = [
        "Hunden sover .",
        "Ett två tre fyra fem sex sju åtta nio tio .",
        "Nej . Det är ju en bok",
    ]
    sentences = DevSentences(Sentence.from_forms(line.split()) for line in dev)
    assert sentences.repeated_in(Sentence.from_forms(words.split())) == repeats


def test_the_text_may_be_a_folder_with_records_and_conllu(tmp_path):
    (tmp_path / "1901").mkdir()
    write(tmp_path / "1901/a.txt", "Ett brev")
    write(tmp_path / "b.jsonl", '{"body": "Två rader", "author": "Ek"}\n{"body": "Tre ord till"}\n')
    write(tmp_path / "c.csv", "author;body\nEk;Fyra\n")
    write(tmp_path / "d.conllu", conllu("Fem fem NUM"))
    write(tmp_path / "picture.png", b"\x89")
    raw, split = texts.read_pieces(settings(files=[tmp_path], text_field="body"))
    paragraphs = [paragraph for paragraph in raw.text.split("\n\n") if paragraph]
    assert paragraphs == ["Ett brev", "Två rader", "Tre ord till", "Fyra"]
    assert split.text == conllu("Fem")
    with pytest.raises(JointUDError, match=r"b.jsonl:1: no field .* teaching.text_field"):
        list(texts.read_pieces(settings(files=[tmp_path])))


def test_no_more_text_is_labelled_than_training_can_use(text, tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "PIECE_CHARACTERS", 200)
    second = write(tmp_path / "second.txt", "ord " * 1000)
    pieces = list(texts.read_pieces(settings(files=[text, second], max_words=100)))
    assert [SECRET in piece.text for piece in pieces] == [True, False, True, False]


@pytest.mark.parametrize(
    "text_words, labelled, gold",
    [(100_000, 400_000, 100_000), (10**8, 800_000, 200_000), (1000, 4000, 50_000)],
)
def test_the_budget_grows_with_the_text_up_to_a_cap(text_words, labelled, gold):
    shares = {"gold_share": 0.1, "final_stretch": 0.2, "final_gold_share": 0.6}
    sizes = {"passes": 4, "max_words": 800_000, "words_per_epoch": 50_000, "min_epochs": 10}
    teaching = settings(min_gold_passes=10, **shares, **sizes)
    course = Course.plan(teaching, Labels([LabelFile("", text_words, [])]), gold_words=5000)
    by_epoch = list(map(course.labelled_words, range(course.epochs)))
    assert sum(by_epoch) == pytest.approx(labelled, rel=0.01)
    assert course.epochs * course.words_per_epoch == pytest.approx(labelled + gold, rel=0.01)
    assert by_epoch[-1] < by_epoch[0] / 2 and course.words_per_epoch <= 50_000


def test_an_epoch_reads_only_its_own_labels(tmp_path, monkeypatch):
    files = [
        LabelFile(str(write(tmp_path / str(n), conllu(f"w{n} w X") * 100)), 100, ["upos"])
        for n in range(30)
    ]
    read, opened = courses.read_sentences, []
    monkeypatch.setattr(courses, "read_sentences", lambda path: opened.append(path) or read(path))
    teaching = settings(gold_share=0.25, final_stretch=0)
    course = Course(teaching, Labels(files), epochs=10, words_per_epoch=400, dilution=1)
    loader = SentenceLoader(TreebankReader(), str(TRAIN), words_per_batch=100, course=course)
    seen = Counter()
    for _ in range(10):
        opened.clear()
        batches = [batch["sentences"] for batch in loader]
        assert len(batches) == len(loader) == 4 and len(opened) == 3
        seen.update(e.form[0] for batch in batches for e in batch if e.model_labelled)
    assert seen == {f"w{n}": 100 for n in range(30)}


def test_doubtful_values_are_dropped_or_count_for_less(tmp_path):
    word = "a a X _ _ 0 root _ UposProb=0.250|LemmaProb=0.900|HeadProb=0.100"
    labels = Labels([LabelFile(str(write(tmp_path / "l", conllu(word) * 400)), 400, list(COLUMNS))])

    def kept(**block):
        examples = Course.plan(settings(**block), labels, 1).blocks("")[0].read(Random(0))
        return [
            sum(map(all, values)) / 400
            for values in zip(*((e.upos, e.lemma, [e.head[0] == 0]) for e in examples), strict=True)
        ]

    assert kept(min_confidence=0, confidence_power=0) == [1, 1, 1]
    assert kept(min_confidence=0.5, confidence_power=0) == [0, 1, 0]
    assert kept(min_confidence=0, confidence_power=1) == pytest.approx([0.25, 0.9, 0.1], abs=0.06)
