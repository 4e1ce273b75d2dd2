import gzip
import shutil

import pytest
from helpers import TRAIN, conllu, write

from jointud_plugin import JointUDError
from jointud_plugin.training.experiment import Sources, with_sources
from jointud_plugin.ud import treebanks
from jointud_plugin.ud.licences import licence_in

PAPERS_FILE = "ud:UD_French-Spoken/fr_spoken-ud-train.conllu"


def forms(data):
    return [(example.style, *example.form) for _, example in treebanks.read_data(data)]


def folder_of(path, **files):
    path.mkdir(parents=True)
    for part, word in files.items():
        write(path / f"xx_a-ud-{part.replace('_', '-')}.conllu", conllu(word))
    return path


@pytest.fixture
def repositories(server, tmp_path, monkeypatch):
    folder, address = server
    monkeypatch.setenv("JOINTUD_UD_URL", address)
    monkeypatch.setattr("jointud_plugin.ud.downloads.cache_folder", lambda: tmp_path / "cache")
    return folder


def test_any_release_is_downloaded_once_with_its_dev_file_and_licence(repositories, tmp_path):
    release = folder_of(tmp_path / "git" / "UD_Greek-GDT-r2.12", train="ένα", dev="δύο")
    write(release / "README.md", "License: CC BY-NC-SA 3.0\n")
    folder_of(release / "not-to-release", train="draft")
    (release / "xx_a-ud-test.conllu").symlink_to(TRAIN)
    shutil.make_archive(
        repositories / "UD_Greek-GDT/archive/r2.12", "gztar", release.parent, release.name
    )
    config = with_sources({}, Sources(["ud:Greek-GDT@2.12"]))
    shutil.rmtree(repositories / "UD_Greek-GDT")
    train, dev = config["train_data_path"], config["validation_data_path"]
    assert train == "ud:Greek-GDT@2.12/xx_a-ud-train.conllu"
    assert (forms(train), forms(dev)) == ([("", "ένα")], [("", "δύο")])
    assert len(treebanks.all_files("ud:UD_Greek-GDT@2.12")) == 2
    assert treebanks.treebank_name(train) == "Greek-GDT"
    assert licence_in(treebanks.treebank_folder(train)) == "CC BY-NC-SA 3.0"


@pytest.mark.parametrize(
    "name, message",
    [
        ("ud:Greek-GTD@2.12", "Check the spelling, and that UD 2.12 has UD_Greek-GTD"),
        ("ud:Greek-GDT", "name a release"),
        ("ud:../x@2.12", "expected a treebank and a release"),
        ("ud:Broken@2.12", "cannot unpack"),
    ],
)
def test_a_wrong_name_says_what_to_write(repositories, tmp_path, name, message):
    (served := repositories / "UD_Broken" / "archive").mkdir(parents=True)
    write(served / "r2.12.tar.gz", "<html>")
    with pytest.raises(JointUDError, match=message):
        treebanks.find_treebank(name)
    assert not list(tmp_path.glob("cache/*/*/UD_*"))


def test_a_file_of_the_papers_release_is_downloaded_once(repositories):
    (release := repositories / "UD_French-Rhapsodie" / "raw" / "r2.2").mkdir(parents=True)
    served = write(release / "fr_spoken-ud-train.conllu", conllu("oui"))
    first = treebanks.resolve(PAPERS_FILE)
    served.unlink()
    assert treebanks.resolve(PAPERS_FILE) == first and first.read_text() == conllu("oui")


def test_a_failed_download_names_the_ways_round_it(repositories, tmp_path, monkeypatch):
    with pytest.raises(JointUDError, match="cannot download .*--treebank.*UD_HOME"):
        treebanks.resolve(PAPERS_FILE)
    (tmp_path / "UD_French-Spoken").mkdir()
    local = write(tmp_path / PAPERS_FILE.removeprefix("ud:"), "")
    monkeypatch.setenv("UD_HOME", str(tmp_path))
    assert treebanks.resolve(PAPERS_FILE) == local


def test_held_out_data_is_a_tenth_and_apart():
    train, held_out = (
        [sentence.line for sentence, _ in treebanks.read_data({"path": str(TRAIN), "part": part})]
        for part in ("train", "held_out")
    )
    assert (len(train), len(held_out), len({*train, *held_out})) == (144, 16, 160)


def test_split_training_files_are_all_read(tmp_path):
    folder = folder_of(tmp_path / "UD_X", train_a_1="a", train_la="la", dev="dev")
    write(folder / "xx_a-ud-train-a-1.conllu.gz", gzip.compress(conllu("a").encode()))
    write(folder / "xx_a-ud-train-z.conllu.GZ", gzip.compress(conllu("z").encode()))
    config = with_sources({}, Sources(str(folder)))
    assert forms(config["train_data_path"]) == [("", "a"), ("", "la"), ("", "z")]
    write(folder / "yy_b-ud-train.conllu", "")
    with pytest.raises(JointUDError, match="name one"):
        treebanks.find_treebank(folder)


def test_every_treebank_is_used_under_a_name_of_its_own(tmp_path):
    folders = [
        str(folder_of(tmp_path / release / "UD_X-Y", train=release, dev=f"dev-{release}"))
        for release in ("new", "old")
    ]
    config = with_sources({}, Sources([*folders, str(write(tmp_path / "my.conllu", conllu("my")))]))
    assert forms(config["train_data_path"]) == [("X-Y", "new"), ("X-Y-2", "old"), ("my", "my")]
    assert forms(config["validation_data_path"]) == [("", "dev-new")]
    with pytest.raises(JointUDError, match="named twice"):
        with_sources({}, Sources([folders[0], folders[0] + "/"]))


def test_a_treebank_without_its_words_is_refused(tmp_path):
    blanked = write(tmp_path / "f", conllu("a a X", "_ _ NOUN, _ _ VERB"))
    with pytest.raises(JointUDError, match="f:3: every FORM is _"):
        forms(str(blanked))
    assert len(forms(str(write(tmp_path / "f", conllu("_ _ SYM", *["a a X"] * 20))))) == 21


@pytest.mark.parametrize(
    "text, licence",
    [
        (
            "under the license Attribution-NonCommercial-\nShareAlike 3.0 Unported",
            "CC BY-NC-SA 3.0",
        ),
        ("See http://creativecommons.org/licenses/by-sa/4.0/legalcode", "CC BY-SA 4.0"),
        ("\nLesser General Public License For Linguistic Resources\n", "LGPL-LR"),
        ("All rights reserved by 1.5 authors", "see the treebank's LICENSE.txt"),
    ],
)
def test_a_licence_is_named_only_if_it_is_known(tmp_path, text, licence):
    assert licence_in(tmp_path) is None
    write(tmp_path / "LICENSE.txt", text)
    assert licence_in(tmp_path) == licence
