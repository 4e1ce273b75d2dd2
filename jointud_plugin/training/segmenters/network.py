"""Training JointUD's own segmenter, and exporting it into a run's folder."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from random import Random
from typing import Optional

import torch
from allennlp.common import Lazy
from allennlp.modules import Seq2SeqEncoder
from torch import Tensor, nn

from jointud_plugin import archive
from jointud_plugin.coding.batches import FeatureReader
from jointud_plugin.coding.tags import IGNORED
from jointud_plugin.console import say
from jointud_plugin.encoders import open_encoder
from jointud_plugin.modules.embedders.base import SentenceEmbedder
from jointud_plugin.modules.segmenter import AtomTagger
from jointud_plugin.segmentation.features import SPELLING_FEATURES
from jointud_plugin.segmentation.protocol import SEGMENTER_GRAPH, SEGMENTER_JUDGE, SEGMENTER_TABLES
from jointud_plugin.training.segmenters.base import SegmenterTraining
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
from jointud_plugin.ud.treebanks import DataPath, read_data

_WINDOW, _WINDOWS_PER_BATCH = 48, 16
_BATCH = _WINDOW * _WINDOWS_PER_BATCH
_WARM_UP = 0.05
_WORD_FEATURES = 3
"""The first features, which spell out an atom or a pair. Dropout hides them most."""


@SegmenterTraining.register("network")
class NetworkTraining(SegmenterTraining):
    """The `segmenter` block of an experiment. Its settings are in docs/configuration.md."""

    def __init__(
        self,
        *,
        encoder: Lazy[Seq2SeqEncoder],
        judge: Optional[JudgeTraining] = None,
        dim: int = 62,
        max_rows: int = 30_000,
        epochs: int = 25,
        min_steps: int = 600,
        max_steps: int = 4000,
        lr: float = 0.01,
        weight_decay: float = 0.05,
        spelling_dropout: float = 0.5,
        side_weight: float = 1.0,
    ) -> None:
        self._encoder, self._dim, self._max_rows = encoder, dim, max_rows
        self._judge = judge
        self._epochs, self._min_steps, self._max_steps = epochs, min_steps, max_steps
        self._lr, self._weight_decay = lr, weight_decay
        self._dropout, self._side_weight = spelling_dropout, side_weight
        # So that a wrong setting shows before the run's first epoch, not after its last.
        with torch.random.fork_rng(devices=[]):
            self._encoder.construct(input_dim=dim, input_size=dim)

    @contextmanager
    def running(
        self, run: str, train: DataPath, dev: DataPath | None, embedder: SentenceEmbedder | None
    ) -> Iterator[None]:
        """Train after the model's own network, which has the cores until then."""
        seed = torch.initial_seed()
        yield
        started, sentences = time.monotonic(), [sentence for sentence, _ in read_data(train)]
        if not shows_spacing(sentences):
            say(f"No segmenter was trained ({NO_SPACING}). Raw text will need --udpipe FILE.")
            return
        # The judge runs on the exported encoder. Without one, there is no judge.
        encoder = open_encoder(embedder.export()) if embedder and self._judge else None
        for name, content in self.train(gold_sentences(sentences), seed, encoder).items():
            write_bytes(Path(run, archive.FOLDER, name), [content])
        say(f"Trained the segmenter in {time.monotonic() - started:.0f} s.")

    def train(
        self, sentences: Sequence[GoldSentence], seed: int, encoder: FeatureReader | None = None
    ) -> dict[str, bytes]:
        """The archive's members for a segmenter of `sentences`."""
        from jointud_plugin.export.segmenter import (  # ONNX is slow to import.
            export_judge,
            export_segmenter,
        )

        text = GoldText.of([list(sentences)])
        tables, labels = learn_tables(text, self._max_rows)
        coder = TargetCoder(tables, labels, text.tokens)
        steps = min(max(self._epochs * len(text.atoms) // _BATCH, self._min_steps), self._max_steps)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            network = AtomTagger(
                self._encoder,
                rows=len(tables.features),
                dim=self._dim,
                labels=sum(coder.sizes),
                side_labels=sum(coder.side_sizes),
            )
            stream = _batches(TextRoughener(sentences, Random(seed)), coder)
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
