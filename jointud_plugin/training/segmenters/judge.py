"""Training the judge of sentence ends on a transformer's view of running text."""

from collections.abc import Iterator, Sequence
from random import Random

import torch
from allennlp.common import FromParams
from torch import Tensor, nn

from jointud_plugin.coding.batches import FeatureReader
from jointud_plugin.modules.segmenter import GapJudge
from jointud_plugin.segmentation.judge import CONTEXT
from jointud_plugin.training.segmenters.gold import GoldSentence

_RUN_WORDS = (2 * CONTEXT, 8 * CONTEXT)
_EDGE = 3
"""Gaps this near the end of a run have too little context to learn from."""
_SAMPLE_RUNS = 20
_BATCH = 256
_PLAIN_GAPS = 0.25
"""The share that is kept of the gaps within a sentence that are between two lower-case words."""


class JudgeTraining(FromParams):
    """The `judge` block of a segmenter. The transformer reads `max_words` of the treebank, once."""

    def __init__(
        self,
        *,
        max_words: int = 120_000,
        hidden_dim: int = 96,
        dropout: float = 0.3,
        epochs: int = 8,
    ) -> None:
        self._max_words, self._epochs = max_words, epochs
        self._hidden_dim, self._dropout = hidden_dim, dropout

    def train(
        self, sentences: Sequence[GoldSentence], encoder: FeatureReader, seed: int
    ) -> GapJudge:
        """A judge for the sentences of this treebank."""
        runs = list(self._runs(sentences, Random(seed)))
        sample = torch.from_numpy(encoder([forms for forms, _ in runs[:_SAMPLE_RUNS]]))
        judge = GapJudge(sample, self._hidden_dim, self._dropout)
        gaps = [_gaps(judge.summary(torch.from_numpy(encoder([run[0]]))), *run) for run in runs]
        before, after, is_end, weights = map(torch.cat, zip(*gaps, strict=True))
        batches = [
            b for _ in range(self._epochs) for b in torch.randperm(len(is_end)).split(_BATCH)
        ]
        optimizer = torch.optim.AdamW(judge.parameters(), 0.001, weight_decay=0.3, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))
        for batch in batches:
            log_odds = judge(before[batch], after[batch])
            optimizer.zero_grad()
            nn.functional.binary_cross_entropy_with_logits(
                log_odds, is_end[batch], weights[batch]
            ).backward()
            optimizer.step()
            schedule.step()
        return judge.eval()

    def _runs(
        self, sentences: Sequence[GoldSentence], generator: Random
    ) -> Iterator[tuple[list[str], list[bool]]]:
        """Stretches of the text, evenly spread, with whether each word ends a sentence."""
        forms = [token.form for sentence in sentences for token in sentence]
        ends = [n == len(sentence) for sentence in sentences for n in range(1, len(sentence) + 1)]
        start, stride = 0, max(len(forms) / self._max_words, 1)
        while start < len(forms):
            length = generator.randint(*_RUN_WORDS)
            yield forms[start : start + length], ends[start : start + length]
            start += round(stride * length) - 2 * _EDGE


def _gaps(summaries: Tensor, forms: list[str], ends: list[bool]) -> tuple[Tensor, ...]:
    """For some gaps of a run: the words before and after, whether it is an end, and its weight."""
    edge = _EDGE if len(forms) > 3 * _EDGE else 0
    gaps = torch.arange(edge, max(len(forms) - 1 - edge, edge))
    is_end = torch.tensor(ends)[gaps]
    is_plain = torch.tensor([form.isalpha() and form == form.lower() for form in forms])
    chance = torch.where(is_plain[gaps] & is_plain[gaps + 1] & ~is_end, _PLAIN_GAPS, 1.0)
    kept = torch.rand(len(gaps)) < chance
    return summaries[gaps[kept]], summaries[gaps[kept] + 1], is_end[kept].float(), 1 / chance[kept]
