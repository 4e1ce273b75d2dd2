"""Choosing where the network runs. A GPU that can be seen cannot always be used."""

import torch

from jointud_plugin.errors import JointUDError

CPU = -1


def usable_gpus() -> list[int]:
    """The numbers of the GPUs that can compute. This starts CUDA: do not fork afterwards."""
    return [gpu for gpu in range(torch.cuda.device_count()) if not _fault(gpu)]


def pick_device(asked: int | None = None, slot: int = 0) -> int:
    """The GPU's number, or `CPU`. This starts CUDA: do not fork afterwards.

    A device that was `asked` for must work. Otherwise it is the first GPU that works, counting
    from `slot` so that parallel jobs spread out, and the CPU if none does.
    """
    if asked is not None:
        if asked >= 0 and (fault := _fault(asked)):
            raise JointUDError(f"GPU {asked} cannot be used ({fault}); device -1 is the CPU")
        return asked
    count = torch.cuda.device_count()
    gpus = ((slot + step) % count for step in range(count))
    return next((gpu for gpu in gpus if not _fault(gpu)), CPU)


def _fault(gpu: int) -> str | None:
    """Why `gpu` does not work. It may be listed though its driver is too old, or it is taken."""
    if gpu >= torch.cuda.device_count():
        return "there is no such GPU"
    try:
        torch.ones(1, device=f"cuda:{gpu}").add(1).item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None
