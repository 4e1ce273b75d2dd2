import gzip

import numpy as np
import pytest
import spacy
from helpers import write
from spacy.vectors import Vectors

from jointud_plugin import JointUDError
from jointud_plugin.ud.vectors import check_vectors, read_vectors

VECTORS = b"4 2\nen 1 2 \ntv\xc3\xa5 3 4 \ntre 5 6 \nhund 7 8 \n"


def test_vectors_come_from_files_and_addresses(server):
    folder, address = server
    write(folder / "v.vec", VECTORS)
    write(folder / "v.vec.GZ", gzip.compress(VECTORS))
    for source in (f"{at}/{name}" for at in (folder, address) for name in ("v.vec", "v.vec.GZ")):
        vectors = read_vectors(source, {"hund"}, max_others=2)
        assert list(vectors) == ["en", "två", "hund"]
        assert np.array_equal(vectors["hund"], [7, 8])


@pytest.mark.parametrize(
    "content, message",
    [
        (VECTORS.replace(b"5 6", b"5"), "v.vec:4: expected a word and 2"),
        (VECTORS.replace(b"hund 7 8 \n", b""), "promises 4 vectors, but there are 3"),
        (VECTORS[:-3], "v.vec:5: expected a word and 2"),
        (b"tv\xe5 1\n\xe5tta 2\nen 3\n", "2 words are not UTF-8"),
        (b"\xba\x16O/\x0c\x00\x00\n\xff", "v.vec:1: expected a word"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, content, message):
    with pytest.raises(JointUDError, match=message):
        read_vectors(str(write(tmp_path / "v.vec", content)), {"tre"}, 1)


def test_a_word_with_a_bad_byte_is_passed_over(tmp_path):
    file = write(tmp_path / "v.vec", VECTORS.replace(b"\xa5", b""))
    assert list(read_vectors(str(file), {}, 9)) == ["en", "tre", "hund"]


def pipeline(folder, vectors):
    nlp = spacy.blank("xx")
    vectors.strings, nlp.vocab.vectors = nlp.vocab.strings, vectors
    for word in ("Hund", "hund", "Oslo", "katt", "noll"):
        nlp.vocab.strings.add(word)
    folder.parent.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(folder)
    return nlp


def test_an_installed_pipeline_gives_lower_case_vectors_of_one_length(tmp_path, monkeypatch):
    rows = np.array([[1, 0], [0, 40], [0.3, 0.4], [2, 0], [0, 0]], dtype=np.float32)
    table = Vectors(data=rows)
    for word, row in {"Hund": 3, "hund": 1, "Oslo": 2, "katt": 0, "noll": 4}.items():
        table.add(word, row=row)
    pipeline(tmp_path / "xx_tiny" / "xx_tiny-1.0", table)
    write(tmp_path / "xx_tiny" / "__init__.py", "raise AssertionError('it need not run')")
    monkeypatch.syspath_prepend(tmp_path)
    for source in ("xx_tiny", str(tmp_path / "xx_tiny" / "xx_tiny-1.0")):
        vectors = read_vectors(source, {"Oslo", "noll", "unknown"}, max_others=1)
        assert list(vectors) == ["hund", "oslo"]
        assert np.allclose(list(vectors.values()), [[0, 5], [3, 4]])


def test_floret_vectors_serve_any_word(tmp_path):
    rows = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    nlp = pipeline(tmp_path / "p", Vectors(data=rows, mode="floret", minn=2, maxn=3))
    vectors = read_vectors(str(tmp_path / "p"), {"Hundarna"}, max_others=0)
    expected = nlp.vocab.get_vector("hundarna")
    assert list(vectors) == ["hundarna"]
    assert np.allclose(vectors["hundarna"], 5 * expected / np.linalg.norm(expected))


def test_what_has_no_vectors_is_refused_before_training(tmp_path):
    pipeline(tmp_path / "small", Vectors())
    for source, message in [
        (tmp_path / "small", "has no vectors"),
        ("json", "not a spaCy pipeline"),
        ("xx_absent_lg", "No such file, and no installed spaCy pipeline"),
    ]:
        with pytest.raises(JointUDError, match=message):
            check_vectors(str(source))
