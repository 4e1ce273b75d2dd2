"""The figures of a run's epochs: a file for each while it trains, and one for all once tidied."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from jointud_plugin.ud.files import write_text

HISTORY = "epochs.json"


def read_history(run: Path) -> list[dict[str, Any]]:
    """The metrics of each finished epoch. One that is still being written is left out."""
    history = []
    with suppress(FileNotFoundError, ValueError):
        for epoch in count():
            history.append(json.loads((run / f"metrics_epoch_{epoch}.json").read_bytes()))
    # Last, because it is written before the others go.
    return json.loads((run / HISTORY).read_bytes()) if (run / HISTORY).exists() else history


def gather_history(run: Path) -> None:
    """Put one file in the place of each epoch's."""
    write_text(run / HISTORY, [json.dumps(read_history(run), indent=1)])
    for file in list(run.glob("metrics_epoch_*.json")):
        file.unlink()
