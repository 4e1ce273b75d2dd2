"""AllenNLP's TensorBoard callback, made to fail rather than hang when the disk is full."""

from typing import Any

from allennlp.training.callbacks import TensorBoardCallback, TrainerCallback


@TrainerCallback.register("tensorboard", exist_ok=True)
class DirectTensorBoard(TensorBoardCallback):
    """Writes events as they come. tensorboardX queues them for a thread, which an error ends."""

    def __init__(self, serialization_dir: str, **kwargs: Any) -> None:
        super().__init__(serialization_dir, **kwargs)
        for log in (self._train_log, self._validation_log):
            queued = log._get_file_writer().event_writer
            queued.add_event = queued._ev_writer.write_event
