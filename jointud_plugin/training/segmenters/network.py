"""Training JointUD's own segmenter, and exporting it into a run's folder."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from random import Random
from typing import IO, Any
from zipfile import ZipFile

import torch
from allennlp.common import Lazy, Params
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin import archive
from jointud_plugin.cache import cached
from jointud_plugin.coding.batches import FeatureReader
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.console import say
from jointud_plugin.encoders import open_encoder
from jointud_plugin.modules.segmenter import AtomTagger
from jointud_plugin.segmentation.features import SPELLING_FEATURES
from jointud_plugin.segmentation.protocol import SEGMENTER_GRAPH, SEGMENTER_JUDGE, SEGMENTER_TABLES
from jointud_plugin.training.segmenters.base import SegmenterJob, SegmenterTraining
from jointud_plugin.training.segmenters.gold import (
    NO_SPACING,
    GoldSentence,
    GoldText,
    gold_sentences,
    shows_spacing,
)
from jointud_plugin.training.segmenters.judge import JudgeTraining
from jointud_plugin.training.segmenters.noise import TextRoughener
from jointud_plugin.training.segmenters.tables import learn_tables
from jointud_plugin.training.segmenters.targets import TargetCoder, Targets
from jointud_plugin.ud.files import write_bytes
from jointud_plugin.ud.sentences import Sentence, read_sentences
from jointud_plugin.ud.treebanks import read_data

_WINDOW, _WINDOWS_PER_BATCH = 48, 16
_BATCH = _WINDOW * _WINDOWS_PER_BATCH
_WARM_UP = 0.05
_GOLD_PER_TAUGHT = 0.7
"""The treebank is repeated until it has this many sentences for each of a teacher's."""
_WORD_FEATURES = 3
"""The first features, which spell out an atom or a pair. Dropout hides them most."""


@SegmenterTraining.register("network")
class NetworkTraining(SegmenterTraining):
    """The `segmenter` block of an experiment. Its settings are in docs/configuration.md."""

    _settings = ""

    def __init__(
        self,
        *,
        encoder: Lazy[Seq2SeqEncoder],
        judge: JudgeTraining | None = None,
        dim: int = 62,
        max_rows: int = 30_000,
        epochs: int = 50,
        min_steps: int = 1200,
        max_steps: int = 4000,
        lr: float = 0.01,
        weight_decay: float = 0.05,
        spelling_dropout: float = 0.5,
        side_weight: float = 1.0,
        taught_words: int = 200_000,
    ) -> None:
        self._encoder, self._dim, self._max_rows = encoder, dim, max_rows
        self._judge, self._taught_words = judge, taught_words
        self._epochs, self._min_steps, self._max_steps = epochs, min_steps, max_steps
        self._lr, self._weight_decay = lr, weight_decay
        self._dropout, self._side_weight = spelling_dropout, side_weight
        # So that a wrong setting shows before the run's first epoch, not after its last.
        with torch.random.fork_rng(devices=[]):
            self._encoder.construct(input_dim=dim, input_size=dim)

    @classmethod
    def from_params(cls, params: Params, *args: Any, **extras: Any) -> NetworkTraining:
        """Also keep the settings as text, by which a trained segmenter is found in the cache."""
        settings = json.dumps([version("jointud"), params.as_dict(quiet=True)], sort_keys=True)
        training = super().from_params(params, *args, **extras)
        training._settings = settings
        return training

    @contextmanager
    def running(self, job: SegmenterJob) -> Iterator[None]:
        """Train after the model's own network, which has the cores until then."""
        seed = torch.initial_seed()
        yield
        started, sentences = time.monotonic(), [sentence for sentence, _ in read_data(job.train)]
        if not shows_spacing(sentences):
            say(f"No segmenter was trained ({NO_SPACING}). Raw text will need --udpipe FILE.")
            return
        # The judge runs on the exported encoder. Without one, there is no judge.
        encoder = open_encoder(job.embedder.export()) if job.embedder and self._judge else None
        taught = _sample(job.taught, self._taught_words)

        def train_into(file: IO[bytes]) -> None:
            with ZipFile(file, "w") as members:
                files = self.train(gold_sentences(sentences), seed, encoder, gold_sentences(taught))
                for name, content in files.items():
                    members.writestr(name, content)
            say(f"Trained the segmenter in {time.monotonic() - started:.0f} s.")

        # The trials of a sweep share a segmenter, unless it has a judge of their own encoder.
        key = [
            self._settings,
            str(seed),
            os.urandom(16).hex() if encoder else "",
            *map(str, sentences + taught),
        ]
        with ZipFile(cached(job.run, "segmenter", key, train_into)) as members:
            for name in members.namelist():
                write_bytes(Path(job.run, archive.FOLDER, name), [members.read(name)])

    def train(
        self,
        sentences: Sequence[GoldSentence],
        seed: int,
        encoder: FeatureReader | None = None,
        taught: Sequence[GoldSentence] = (),
    ) -> dict[str, bytes]:
        """The archive's members for a segmenter of `sentences`, and of those that were `taught`."""
        from jointud_plugin.export.segmenter import (  # ONNX is slow to import.
            export_judge,
            export_segmenter,
        )

        text = GoldText.of([list(sentences)])
        tables, labels = learn_tables(text, taught, self._max_rows)
        coder = TargetCoder(tables, labels, text.tokens)
        mix = [*sentences] * max(round(len(taught) / len(sentences) * _GOLD_PER_TAUGHT), 1) + [
            *taught
        ]
        atoms = len(text.atoms) * len(mix) // len(sentences)
        steps = min(max(self._epochs * atoms // _BATCH, self._min_steps), self._max_steps)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = AtomTagger(
                self._encoder,
                rows=len(tables.features),
                dim=self._dim,
                labels=sum(coder.sizes),
                side_labels=sum(coder.side_sizes),
            )
            stream = _batches(TextRoughener(mix, Random(seed)), coder)
            self._fit(network, coder, islice(stream, steps), steps)
            samples = [batch.rows for batch, _ in islice(stream, 20)]
            files = {SEGMENTER_GRAPH: export_segmenter(network.eval(), samples)}
            if self._judge and encoder:
                files[SEGMENTER_JUDGE] = export_judge(self._judge.train(sentences, encoder, seed))
        return files | {SEGMENTER_TABLES: tables.to_json().encode()}

    def _fit(
        self,
        network: AtomTagger,
        coder: TargetCoder,
        batches: Iterator[tuple[Targets[Tensor], Tensor]],
        steps: int,
    ) -> None:
        optimizer = torch.optim.AdamW(
            network.parameters(),
            self._lr,
            (0.85, 0.96),
            weight_decay=self._weight_decay,
            fused=True,
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
        )
        dropout = torch.zeros(SPELLING_FEATURES + 2)
        dropout[:SPELLING_FEATURES], dropout[:_WORD_FEATURES] = self._dropout / 2, self._dropout
        for batch, choice_masks in batches:
            rows = batch.rows * (torch.rand(batch.rows.shape) >= dropout)
            states = network.states(rows, torch.ones(rows.shape[:2], dtype=torch.bool))
            boundary, *rules = network.output(states).split(coder.sizes, dim=1)
            # A rule competes only with the others that fit its token.
            for side, sets in enumerate(batch.choice_sets.flatten(0, 1).t()):
                fits = choice_masks[sets, : rules[side].size(1)]
                rules[side] = rules[side].masked_fill(~fits, -1e4)
            scores = [boundary, *rules, *network.side_output(states).split(coder.side_sizes, dim=1)]
            losses = [
                nn.functional.cross_entropy(task, gold, ignore_index=IGNORED, reduction="sum")
                for task, gold in zip(scores, batch.gold.flatten(0, 1).t(), strict=True)
            ]
            weights = torch.tensor([1, 1, 1, self._side_weight, self._side_weight]) / _BATCH
            optimizer.zero_grad()
            torch.dot(torch.stack(losses), weights).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            schedule.step()


def _sample(files: Sequence[str], words: int) -> list[Sentence]:
    """About so many words, an equal share from the start of each file."""
    sample = []
    for path in files:
        share = words / len(files)
        for sentence in read_sentences(path):
            if share <= 0:
                break
            sample.append(sentence)
            share -= len(sentence.words)
    return sample


def _batches(
    roughener: TextRoughener, coder: TargetCoder
) -> Iterator[tuple[Targets[Tensor], Tensor]]:
    """Without end: windows (B, T) from anywhere in the text, and `choice_masks`."""
    while True:
        targets = coder.encode(GoldText.of(roughener.paragraphs()))
        tensors, masks = (
            list(map(torch.from_numpy, targets)),
            torch.from_numpy(coder.choice_masks()),
        )
        length = len(targets.rows)
        windows = -(-length // _BATCH) * _WINDOWS_PER_BATCH
        starts = torch.randperm(windows) * _WINDOW + torch.randint(length, ())
        for batch in starts.split(_WINDOWS_PER_BATCH):
            atoms = (batch.unsqueeze(1) + torch.arange(_WINDOW)) % length
            yield Targets(*(values[atoms] for values in tensors)), masks
