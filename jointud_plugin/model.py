"""The Model: it builds a network from the parts that the jsonnet names, and trains it."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any, Optional

import numpy as np
import torch
from allennlp.common import Lazy, Params
from allennlp.common.util import is_distributed
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder

from jointud_plugin import archive
from jointud_plugin.coding.accuracy import METRICS, accuracies, tally
from jointud_plugin.coding.decoding import decode
from jointud_plugin.coding.lemmas import LemmaCoder
from jointud_plugin.coding.lexicon import Lexicon
from jointud_plugin.coding.scheme import Scheme
from jointud_plugin.coding.tags import TAG_COLUMNS, Slot, TagCoder
from jointud_plugin.errors import JointUDError
from jointud_plugin.modules.characters.base import CharacterEncoder
from jointud_plugin.modules.embedders.base import SentenceEmbedder, WordEmbedder
from jointud_plugin.modules.encoders.residual_bilstm import ResidualBiLstm
from jointud_plugin.modules.inventory import Inventory
from jointud_plugin.modules.layers import has_fast_bfloat16
from jointud_plugin.modules.lemmas.base import LemmaDecoder
from jointud_plugin.modules.losses import loss_terms
from jointud_plugin.modules.neighbours import Neighbours
from jointud_plugin.modules.network import TorchNetwork, WordInput
from jointud_plugin.modules.parser import Parser
from jointud_plugin.modules.tags.base import TagHead
from jointud_plugin.ud.examples import Example, concatenate
from jointud_plugin.ud.files import PathLike

TASKS = (*TAG_COLUMNS, "lemma", "tree")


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
        embedders: Optional[dict[str, Any]] = None,
        sentence_embedder: Optional[Lazy[SentenceEmbedder]] = None,
        upos: Optional[Lazy[TagHead]] = None,
        xpos: Optional[Lazy[TagHead]] = None,
        feats: Optional[Lazy[TagHead]] = None,
        lemma: Optional[Lazy[LemmaDecoder]] = None,
        parser: Optional[Lazy[Parser]] = None,
        neighbours: Optional[Lazy[Neighbours]] = None,
        word_dim: Optional[int] = None,
        word_input_dropout: float = 0.0,
        token_dropout: float = 0.0,
        decompose: bool = False,
        agreement: float = 0.0,
        loss_per_sentence: bool = False,
        bfloat16: bool = False,
        trained: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        inventory = Inventory(vocab, decompose=decompose, trained=trained)
        reader = characters.construct(inventory=inventory)
        built = {
            name: WordEmbedder.from_params(Params(part), inventory=inventory)
            for name, part in sorted((embedders or {}).items())
            if part  # A sweep or an override leaves one out with null, which `Lazy` cannot take.
        }
        words = WordInput(reader, built, word_dim, word_input_dropout)
        contextual = (
            sentence_embedder.construct(
                inventory=inventory, serialization_dir=self.serialization_dir
            )
            if sentence_embedder
            else None
        )
        dim = words.output_dim + (contextual.output_dim if contextual else 0)
        if not dim:
            raise JointUDError("the model has no input: give it characters or an embedder")
        # AllenNLP's encoders have two names for the size of their input.
        context = encoder.construct(input_dim=dim, input_size=dim)
        if context.get_input_dim() != dim:
            raise JointUDError(
                f"model.encoder must take vectors of {dim}: leave its input size out"
            )

        learnable = {column: bool(inventory.labels(column)) for column in TAG_COLUMNS}
        learnable["lemma"] = any(e.lemma not in ("", "_") for e in inventory.analyses)
        learnable["tree"] = bool(inventory.labels("deprel"))
        asked = dict(zip(TASKS, (upos, xpos, feats, lemma, parser), strict=True))
        self.unlearned = [task for task, head in asked.items() if head and not learnable[task]]
        """The tasks that were asked for, but whose columns are empty in the training data."""
        heads = {task: head for task, head in asked.items() if head and learnable[task]}
        if not heads:
            raise JointUDError(
                "nothing to learn: the training data is empty in every chosen column"
            )

        shared = {"inventory": inventory, "input_dim": context.get_output_dim()}
        tags = {c: heads[c].construct(column=c, **shared) for c in TAG_COLUMNS if c in heads}
        slots = [slot for head in tags.values() for slot in head.slots]
        decoder = None
        if "lemma" in heads:
            dims = {
                "character_dim": reader.state_dim,
                "embedding_dim": reader.embedding.embedding_dim,
            }
            decoder = heads["lemma"].construct(slots=slots, **dims, **shared)
        trees = heads["tree"].construct(**shared) if "tree" in heads else None
        scheme = _scheme(inventory, slots, agreement, decoder, trees)
        # No other encoder keeps its two directions apart.
        guessing = (
            neighbours.construct(**shared)
            if neighbours and isinstance(context, ResidualBiLstm)
            else None
        )
        self.network = TorchNetwork(
            scheme, words, contextual, context, tags, decoder, trees, guessing, token_dropout
        )

        self.files: archive.Files = {}
        """The archive's own files, once the model is loaded from one."""
        self._loss_per_sentence, self._bfloat16 = loss_per_sentence, bfloat16
        self._losses: Counter[str] = Counter()
        self._counts = np.zeros((len(METRICS), 2))

    def forward(
        self, sentences: Sequence[Example], unaltered: Sequence[Example] = ()
    ) -> dict[str, Any]:
        """The `loss` and, out of training, each predicted column as one list for each sentence."""
        if not sentences:  # A worker's share of the last validation batches may be empty.
            return {}
        forms, gold = [sentence.form for sentence in sentences], concatenate(sentences)
        halved = self.training and self._bfloat16 and has_fast_bfloat16(self.network.device)
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            encoded = self.network(forms, [sentence.form for sentence in unaltered])
            terms = loss_terms(encoded, gold, self._loss_per_sentence)
        nothing = 0.0 * encoded.states[0, 0].float()  # A batch may have no gold value at all.
        output = {"loss": sum((weight * loss for weight, loss in terms.values()), nothing)}
        self._losses.update({task: loss.item() for task, (_, loss) in terms.items()}, batches=1)
        if output["loss"].isnan():
            raise JointUDError("the loss is no longer a number; lower trainer.optimizer.lr")
        if self.training:
            return output
        values = decode(self.network.scheme, [forms], [encoded]).values
        self._counts += tally(values, gold)
        ends = np.cumsum(encoded.lengths).tolist()
        spans = [slice(*edges) for edges in zip(chain([0], ends), ends, strict=False)]
        return output | {c: [column[span] for span in spans] for c, column in values.items()}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        """At an epoch's end: each task's loss and, for dev data, percentages and their mean."""
        if not reset:
            return {}
        shares = [(self._losses, self._counts)]
        if is_distributed():
            shares *= torch.distributed.get_world_size()
            torch.distributed.all_gather_object(shares, shares[0])
        self._losses, self._counts = Counter(), np.zeros_like(self._counts)
        losses: Counter[str] = Counter()
        for own, _ in shares:
            losses.update(own)
        metrics = {
            f"{task}_loss": losses[task] / losses["batches"] for task in TASKS if task in losses
        }
        scores = accuracies(np.sum([counts for _, counts in shares], axis=0))
        if not self.training:
            counted = [score for metric, score in scores.items() if metric != "uas"]
            scores["accuracy"] = float(np.mean(counted)) if counted else 0.0
        return metrics | scores

    @classmethod
    def _load(cls, config: Params, serialization_dir: PathLike, *args: Any, **kwargs: Any) -> Model:
        files = archive.read_folder(serialization_dir)
        archive.check_format(serialization_dir, files)
        config["model"]["trained"] = True
        model = super()._load(config, serialization_dir, *args, **kwargs)
        model.files = files  # AllenNLP is about to delete the unpacked folder.
        return model.eval()


def _scheme(
    inventory: Inventory,
    slots: list[Slot],
    agreement: float,
    decoder: LemmaDecoder | None,
    parser: Parser | None,
) -> Scheme:
    columns = {slot.column for slot in slots}
    lexicon = Lexicon.from_analyses(
        (e.form, e.lemma, tuple(getattr(e, c) if c in columns else "_" for c in TAG_COLUMNS))
        for e in inventory.analyses
    )
    tags = TagCoder(slots, [tags for tags, _ in lexicon.entries if all(tags)], agreement)
    lemmas = decoder and LemmaCoder(inventory.coder, lexicon, decoder.lexicon, decoder.labels)
    return Scheme(inventory.coder, tags, lexicon, lemmas, parser.labels if parser else [])
