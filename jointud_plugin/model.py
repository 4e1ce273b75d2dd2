"""The Model: it builds a network from the parts that the jsonnet names, and trains it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from allennlp.common import Lazy, Params
from allennlp.common.util import is_distributed
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder

from jointud_plugin import archive
from jointud_plugin.coding.accuracy import Tally
from jointud_plugin.coding.batches import spans_of
from jointud_plugin.coding.tags import TAG_COLUMNS
from jointud_plugin.errors import JointUDError
from jointud_plugin.modules.characters.base import CharacterEncoder
from jointud_plugin.modules.embedders.base import SentenceEmbedder, WordEmbedder
from jointud_plugin.modules.encoders.residual_bilstm import ResidualBiLstm
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import has_fast_bfloat16
from jointud_plugin.modules.lemmas.base import LemmaDecoder
from jointud_plugin.modules.neighbours import Neighbours
from jointud_plugin.modules.network import TorchNetwork, TorchScores
from jointud_plugin.modules.parser import Parser
from jointud_plugin.modules.tags.base import TagHead
from jointud_plugin.modules.tags.joined import TagHeads
from jointud_plugin.modules.task_head import Encoded, Gold, TaskHead
from jointud_plugin.modules.word_input import WordInput
from jointud_plugin.tasks.analysis import Analysis
from jointud_plugin.tasks.scheme import Scheme
from jointud_plugin.ud.examples import Example, concatenate
from jointud_plugin.ud.files import PathLike

TASKS = (*TAG_COLUMNS, "lemma", "tree")
"""The names of the losses for the columns of CoNLL-U. Other tasks add their own."""


@Model.register("jointud")
class JointUD(Model):
    """The settings are in docs/configuration.md. `trained` is set by loading, not by the user."""

    default_predictor = "jointud"

    def __init__(
        self,
        vocab: Vocabulary,
        *,
        encoder: Lazy[Seq2SeqEncoder],
        characters: Lazy[CharacterEncoder] = Lazy(CharacterEncoder),  # noqa: B008
        embedders: dict[str, Any] | None = None,
        sentence_embedder: Lazy[SentenceEmbedder] | None = None,
        upos: Lazy[TagHead] | None = None,
        xpos: Lazy[TagHead] | None = None,
        feats: Lazy[TagHead] | None = None,
        lemma: Lazy[LemmaDecoder] | None = None,
        parser: Lazy[Parser] | None = None,
        tasks: dict[str, Any] | None = None,
        neighbours: Lazy[Neighbours] | None = None,
        word_dim: int | None = None,
        word_input_dropout: float = 0.0,
        token_dropout: float = 0.0,
        decompose: bool = False,
        plain_characters: bool = False,
        agreement: float = 0.0,
        loss_per_sentence: bool = False,
        bfloat16: bool = False,
        trained: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        inventory = Inventory(vocab, decompose=decompose, plain=plain_characters, trained=trained)
        words = WordInput(
            characters.construct(inventory=inventory),
            _named_parts(WordEmbedder, embedders, inventory=inventory),
            word_dim,
            word_input_dropout,
        )
        contextual = sentence_embedder and sentence_embedder.construct(
            inventory=inventory, serialization_dir=self.serialization_dir
        )
        context = _encoder(encoder, words.output_dim + (contextual.output_dim if contextual else 0))

        asked = dict(zip(TASKS, (upos, xpos, feats, lemma, parser), strict=True))
        self.unlearned = [name for name in asked if asked[name] and not inventory.teaches(name)]
        """The tasks that were asked for, but whose columns are empty in the training data."""
        parts = {name: part for name, part in asked.items() if part and name not in self.unlearned}
        offered = {
            "inventory": inventory,
            "input_dim": context.get_output_dim(),
            "character_dim": words.characters.state_dim,
            "embedding_dim": words.characters.embedding.embedding_dim,
        }
        heads = _heads(parts, tasks, agreement, offered)
        # No other encoder keeps its two directions apart.
        has_directions = isinstance(context, ResidualBiLstm)
        guesser = neighbours.construct(**offered) if neighbours and has_directions else None
        scheme = _scheme(inventory, [name for name in TAG_COLUMNS if name in parts], heads)
        self.network = TorchNetwork(
            scheme, words, contextual, context, heads, guesser, token_dropout
        )
        inventory.forget_misc_notes()

        self.files: archive.Files = {}
        """The archive's own files, once the model is loaded from one."""
        self._loss_per_sentence, self._bfloat16 = loss_per_sentence, bfloat16
        self._losses: Counter[str] = Counter()
        self._tally = Tally()

    def forward(
        self, sentences: Sequence[Example], unaltered: Sequence[Example] = ()
    ) -> dict[str, Any]:
        """The `loss` and, out of training, each predicted column as one list for each sentence."""
        if not sentences:  # A worker's share of the last validation batches may be empty.
            return {}
        network, gold = self.network, concatenate(sentences)
        halved = self.training and self._bfloat16 and has_fast_bfloat16(network.device)
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            encoded = network(
                [sentence.form for sentence in sentences],
                [sentence.form for sentence in unaltered],
                [sentence.style for sentence in sentences],
            )
            output = {"loss": self._loss(encoded, gold)}
        if output["loss"].isnan():
            raise JointUDError("the loss is no longer a number; lower trainer.optimizer.lr")
        if self.training:
            return output
        # Dev data is of one treebank, so one style's lexicon serves the batch.
        blank = Analysis(gold.form, encoded.lengths, network.scheme.known_style(sentences[0].style))
        values = network.scheme.decode([blank], [TorchScores(network, encoded)]).values
        self._tally.add(network.scheme.tally(values, gold))
        spans = spans_of(encoded.lengths)
        return output | {name: [cells[span] for span in spans] for name, cells in values.items()}

    def _loss(self, encoded: Encoded, words: Example) -> torch.Tensor:
        """The paper's equation 1 (§3.4). Each task's own loss is noted for `get_metrics`."""
        tags = list(zip(words.upos, words.xpos, words.feats, strict=True))
        shares = encoded.tensor(_word_shares(encoded.lengths, self._loss_per_sentence))
        gold = Gold(words, encoded.scheme.tags.encode(tags), shares)
        total = 0.0 * encoded.states[0, 0].float()  # A batch may have no gold value at all.
        self._losses["batches"] += 1
        for head in self.network.heads.values():
            for name, (weight, loss) in head.loss_terms(encoded, gold).items():
                total = total + weight * loss
                self._losses.update({f"{name}_loss": loss.item()})
        if (neighbours := self.network.neighbours) and encoded.directions is not None:
            total = total + neighbours.weight * neighbours.loss(encoded, gold)
        return total

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        """At an epoch's end: each task's loss and, for dev data, percentages and their mean."""
        if not reset:
            return {}
        per_worker = [(self._losses, self._tally)]
        if is_distributed():
            per_worker *= torch.distributed.get_world_size()
            torch.distributed.all_gather_object(per_worker, per_worker[0])
        self._losses, self._tally = Counter(), Tally()
        losses: Counter[str] = Counter()
        tally = Tally()
        for worker_losses, worker_tally in per_worker:
            losses.update(worker_losses)
            tally.add(worker_tally)
        batches, scores = losses.pop("batches", 0), tally.percentages()
        if not self.training:
            redundant = [m for task in self.network.scheme.tasks for m in task.redundant_metrics]
            counted = [score for metric, score in scores.items() if metric not in redundant]
            scores["accuracy"] = float(np.mean(counted)) if counted else 0.0
        return {name: loss / batches for name, loss in losses.items()} | scores

    @classmethod
    def _load(cls, config: Params, serialization_dir: PathLike, *args: Any, **kwargs: Any) -> Model:
        files = archive.read_folder(serialization_dir)
        archive.check_format(serialization_dir, files)
        config["model"]["trained"] = True
        model = super()._load(config, serialization_dir, *args, **kwargs)
        model.files = files  # AllenNLP is about to delete the unpacked folder.
        return model.eval()


def _named_parts(base: Any, settings: Mapping[str, Any] | None, **offered: Any) -> dict[str, Any]:
    """Build an object of parts. An override leaves one out with null, which `Lazy` cannot take."""
    return {
        name: base.from_params(Params(part), **offered)
        for name, part in sorted((settings or {}).items())
        if part
    }


def _encoder(part: Lazy[Seq2SeqEncoder], input_dim: int) -> Seq2SeqEncoder:
    if not input_dim:
        raise JointUDError("the model has no input: give it characters or an embedder")
    # AllenNLP's encoders have two names for the size of their input.
    encoder = part.construct(input_dim=input_dim, input_size=input_dim)
    if encoder.get_input_dim() != input_dim:
        raise JointUDError(
            f"model.encoder must take vectors of {input_dim}: leave its input size out"
        )
    return encoder


def _heads(
    parts: Mapping[str, Lazy],
    other_tasks: Mapping[str, Any] | None,
    agreement: float,
    offered: dict[str, Any],
) -> dict[str, TaskHead]:
    """Every task's head, by the name of its weights. A constructor takes what it names."""
    tags = TagHeads(
        {c: parts[c].construct(column=c, **offered) for c in TAG_COLUMNS if c in parts}, agreement
    )
    offered = offered | {"slots": tags.slots}
    heads: dict[str, TaskHead] = {"tags": tags}
    for task, name in (("lemma", "lemma"), ("tree", "parser")):
        if task in parts:
            heads[name] = parts[task].construct(**offered)
    for name, head in _named_parts(TaskHead, other_tasks, **offered).items():
        heads[f"task_{name}"] = head
    return heads


def _scheme(inventory: Inventory, tag_columns: list[str], heads: Mapping[str, TaskHead]) -> Scheme:
    lexicon = inventory.lexicon(tag_columns)
    for head in heads.values():
        head.attach(inventory.coder, lexicon)
    tasks = [head.task for head in heads.values()]
    columns = Counter(column for task in tasks for column in task.columns)
    if not columns:
        raise JointUDError("nothing to learn: the training data is empty in every chosen column")
    for name, count in (columns | Counter(task.name for task in tasks)).items():
        if count > 1:
            raise JointUDError(f"model.tasks: more than one task is for {name}")
    return Scheme(inventory.coder, lexicon, tasks, inventory.styles)


def _word_shares(lengths: Sequence[int], per_sentence: bool) -> np.ndarray:
    """Each word's share (N) of the loss: equal, or, as in the paper, equal for each sentence."""
    if per_sentence:
        return np.repeat(1 / (np.array(lengths) * len(lengths)), lengths).astype(np.float32)
    return np.full(sum(lengths), 1 / sum(lengths), dtype=np.float32)
