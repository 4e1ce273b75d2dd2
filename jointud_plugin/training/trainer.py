"""AllenNLP's trainer, made safe to kill at any moment."""

import inspect
import io
import math
import os
import zipfile
from typing import Any

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.training import Checkpointer, GradientDescentTrainer, Trainer
from allennlp.training.trainer import TrainerCheckpoint

from jointud_plugin.training.data_loader import SentenceLoader
from jointud_plugin.ud.files import PathLike, replacing


def save_state(state: dict[str, Any], path: PathLike) -> None:
    """Write tensors whole or not at all. If torch writes the file, it hides why it could not."""
    torch.save(state, buffer := io.BytesIO())
    with replacing(path) as file:
        file.write(buffer.getbuffer())


@Checkpointer.register("whole")
class WholeCheckpointer(Checkpointer):
    """Writes checkpoints whole. If it finds one that is not, it takes the one before."""

    def save_checkpoint(self, trainer: Trainer) -> None:
        """Write the trainer's state, then the model's, whose file marks a checkpoint."""
        if checkpoint := trainer.get_checkpoint_state():
            state = checkpoint.trainer_state
            moment = state["epochs_completed"], state["batches_in_epoch_completed"]
            save_state(state, self._training_state_path(*moment))
            save_state(checkpoint.model_state, self._model_state_path(*moment))
        super().save_checkpoint(trainer)  # It finds the files in place, and removes older ones.

    def load_checkpoint(self) -> TrainerCheckpoint | None:
        """The latest whole checkpoint, if there is one."""
        if self._is_primary:
            # `torch.save` writes a zip file, whose directory comes last.
            while (latest := self.find_latest_checkpoint()) and not all(
                map(zipfile.is_zipfile, latest)
            ):
                self._remove_checkpoint(*self._parse_model_state_path(latest[0]))
        if torch.distributed.is_initialized():
            torch.distributed.barrier()
        return super().load_checkpoint()

    def _remove_checkpoint(self, epochs_completed: int, batches_in_epoch_completed: int) -> None:
        # The model's file marks a checkpoint, so it goes last, and leaves no orphan to be reused.
        for path in (self._training_state_path, self._model_state_path):
            if os.path.exists(file := path(epochs_completed, batches_in_epoch_completed)):
                os.remove(file)


@Trainer.register("jointud", constructor="from_partial_objects")
class RecoverableTrainer(GradientDescentTrainer):
    """A run that is recovered ends with the weights that it would have had without the break."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # AllenNLP's trainer accepts any setting, and ignores those that it does not know.
        known = inspect.signature(GradientDescentTrainer.__init__).parameters
        if unknown := sorted(kwargs.keys() - known.keys() - {"ddp_accelerator"}):
            raise ConfigurationError(f"trainer has no setting {', '.join(unknown)}")
        super().__init__(*args, **kwargs)
        self._seed = torch.initial_seed()

    def _train_epoch(self, epoch: int) -> dict[str, float]:
        loader = self.data_loader
        if embedder := self.model.network.sentence_embedder:  # Also for epochs that are skipped.
            embedder.start_epoch(self._num_epochs - epoch)
        if epoch < self._start_after_epochs_completed and isinstance(loader, SentenceLoader):
            # AllenNLP would read every batch again, only to count it.
            loader.skip_epoch()
            steps = math.ceil(len(loader) / self._num_gradient_accumulation_steps)
            self._total_batches_completed += steps
            return {}
        torch.manual_seed(hash((self._seed, epoch, self._rank)) % 2**63)
        return super()._train_epoch(epoch)

    def _maybe_restore_checkpoint(self) -> None:
        super()._maybe_restore_checkpoint()
        if not self._start_after_epochs_completed:
            return
        self._best_model_filename = os.path.join(self._serialization_dir, "best.th")
        if self._metric_tracker.should_stop_early():
            self._num_epochs = self._start_after_epochs_completed
        # The best weights are saved after the checkpoint, so they may be stale or cut short.
        at_epoch_end = not self._start_after_batches_in_epoch_completed
        if self._primary and at_epoch_end and self._metric_tracker.is_best_so_far():
            self._finalize_model()
            self._save_model_state(self._best_model_filename)
            if self._moving_average:
                self._moving_average.restore()

    def _save_model_state(self, path: str) -> None:
        save_state((self._ddp_wrapped_model or self.model).state_dict(), path)

    def get_best_weights_path(self) -> None:
        """None, or AllenNLP would answer Ctrl-C with an archive that lacks this package's files."""
