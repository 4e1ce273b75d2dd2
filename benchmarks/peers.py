"""UDPipe and spaCy, as their own manuals use them.

peers.py udpipe MODEL tag|parse|raw FILE    CoNLL-U to standard output
peers.py spacy MODEL FILE [OUTPUT]          prints the seconds of its pipeline alone
peers.py train-udpipe TRAIN MODEL [TAGGER_OPTIONS [TOKENIZER_OPTIONS]]
                                            the default one-model tagger; a tokenizer if asked
peers.py train-spacy LANGUAGE TRAIN DEV FOLDER [STEPS]
"""

import sys
import time


def udpipe(model_path: str, mode: str, path: str) -> None:
    from ufal.udpipe import Model, Pipeline

    model = Model.load(model_path)
    source, parser = "tokenize" if mode == "raw" else "conllu", "none" if mode == "tag" else ""
    with open(path, encoding="utf-8") as file:
        sys.stdout.buffer.write(
            Pipeline(model, source, "", parser, "conllu").process(file.read()).encode()
        )


def spacy(model_path: str, path: str, output: str = "") -> None:
    from spacy import load
    from spacy.tokens import Doc

    from jointud_plugin.ud.files import write_text
    from jointud_plugin.ud.sentences import FEATS, FORM, LEMMA, read_sentences

    pipeline, sentences = load(model_path), list(read_sentences(path))
    documents = [Doc(pipeline.vocab, [word[FORM] for word in s.words]) for s in sentences]
    start = time.perf_counter()
    documents = list(pipeline.pipe(documents, batch_size=128))
    print(time.perf_counter() - start)
    if output:
        for sentence, document in zip(sentences, documents, strict=True):
            for word, token in zip(sentence.words, document, strict=True):
                values = (token.lemma_, token.pos_, token.tag_, str(token.morph))
                word[LEMMA : FEATS + 1] = [value or "_" for value in values]
        write_text(output, map(str, sentences))


def train_udpipe(path: str, model_path: str, tagger: str = "", tokenizer: str = "none") -> None:
    from ufal.udpipe import Sentences, Trainer

    from jointud_plugin.training.segmenters.udpipe_worker import read_conllu

    with open(path, encoding="utf-8") as file, open(model_path, "wb") as model:
        data = read_conllu(file.read())
        model.write(
            Trainer.train("morphodita_parsito", data, Sentences(), tokenizer, tagger, "none")
        )


def train_spacy(language: str, train: str, dev: str, folder: str, steps: str = "20000") -> None:
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train as run
    from spacy.tokens import DocBin
    from spacy.training.converters import conllu_to_docs
    from spacy.util import ensure_path

    (root := ensure_path(folder)).mkdir(parents=True, exist_ok=True)
    overrides = {
        "training.max_steps": int(steps),
        "corpora.train.gold_preproc": True,
        "corpora.dev.gold_preproc": True,
    }
    settings: dict[str, object] = dict(overrides)
    for name, path in (("train", train), ("dev", dev)):
        documents = conllu_to_docs(ensure_path(path).read_text("utf-8"), n_sents=1, no_print=True)
        DocBin(docs=documents).to_disk(root / f"{name}.spacy")
        settings[f"paths.{name}"] = str(root / f"{name}.spacy")
    parts = ["tagger", "morphologizer", "trainable_lemmatizer"]
    init_config(lang=language, pipeline=parts, optimize="efficiency").to_disk(root / "config.cfg")
    run(root / "config.cfg", root, overrides=settings)


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
