"""`allennlp score`, which starts without torch or AllenNLP."""

import argparse
from dataclasses import replace

from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.commands.scoring import (
    add_output_options,
    check_outputs,
    local_file,
    read_annotated,
    show_results,
)
from jointud_plugin.errors import JointUDError
from jointud_plugin.evaluation.official import evaluate_sentences
from jointud_plugin.ud.examples import read_gold
from jointud_plugin.ud.files import PathLike, source_name

SUMMARY = "Score CoNLL-U that any tool wrote, or compare two such files."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command's arguments and options."""
    parser.add_argument("gold", metavar="GOLD", help="the correct CoNLL-U")
    parser.add_argument("system", metavar="SYSTEM", help="a tool's CoNLL-U for the same text")
    parser.add_argument("against", metavar="SYSTEM", nargs="?", help="another, to compare it with")
    add_output_options(parser)
    parser.add_argument(
        "--train", metavar="FILE", help="the training data, for the report's seen and unseen words"
    )


def run(args: argparse.Namespace) -> None:
    """Score one or two files against the gold file."""
    names = list(filter(None, (args.system, args.against)))
    if [args.gold, *names, args.train].count("-") > 1:
        raise JointUDError("only one of the files can be standard input (-)")
    gold_path, *paths = map(local_file, [args.gold, *names])
    train_path = args.train and local_file(args.train)
    check_outputs([args.output_file, args.report], [gold_path, *paths, train_path])
    gold = read_annotated(gold_path)
    lexicon = _lexicon(train_path) if train_path else None
    evaluations = [
        replace(
            evaluate_sentences(gold, read_annotated(path), gold_path, predicted_source=path),
            name=source_name(name),
            lexicon=lexicon,
        )
        for name, path in zip(names, paths, strict=True)
    ]
    show_results(evaluations, args.gold, args)


def _lexicon(path: PathLike) -> Lexicon:
    return Lexicon.from_analyses(
        (form, lemma, (upos, xpos, feats))
        for _, example in read_gold(path)
        for form, lemma, upos, xpos, feats in zip(
            example.form, example.lemma, example.upos, example.xpos, example.feats, strict=True
        )
    )
