"""Changing an experiment's settings: by `-o`, by a sweep, or because it is taught."""

import json
from collections.abc import Iterator
from typing import Any

from jointud_plugin.errors import JointUDError

Config = dict[str, Any]

_FOLLOWING_SEEDS = ("numpy_seed", "pytorch_seed")
_OPTIONAL_BLOCKS = ("teaching", "segmenter", "udpipe", "distributed")
"""A dotted key may reach into these even if the experiment's file does not mention them."""


class UnknownSetting(JointUDError):
    """A name that nothing takes, as against a value that does not suit."""


def overridden(config: Config, changes: Config) -> Config:
    """A copy of `config`, with new values at some dotted keys.

    An object replaces the part at its key. But one that is nested from the top, as in
    `{"trainer": {"num_epochs": 2}}`, and has no `type` changes only the settings that it names.
    """
    config, changes = json.loads(json.dumps([config, changes]))
    changes = dict(_as_dotted_keys(config, changes))
    for key, value in changes.items():
        *path, name = key.split(".")
        try:
            block = _block_at(config, path)
            if name == "random_seed":
                unnamed = [s for s in _FOLLOWING_SEEDS if ".".join([*path, s]) not in changes]
                _move_seeds(block, value, unnamed)
            block[_index(block, name)] = value
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise UnknownSetting(f"the experiment has no setting {key}") from error
    return config


def _as_dotted_keys(config: Config, changes: Config) -> Iterator[tuple[str, Any]]:
    for key, value in changes.items():
        yield from [(key, value)] if "." in key else _leaves(key, config.get(key), value)


def _leaves(key: str, old: Any, new: Any) -> Iterator[tuple[str, Any]]:
    """The dotted keys and values that merge `new` into `old`."""
    if isinstance(old, dict) and isinstance(new, dict) and new and "type" not in new:
        for name, value in new.items():
            yield from _leaves(f"{key}.{name}", old.get(name), value)
    else:
        yield key, new


def _index(block: Any, name: str) -> str | int:
    return int(name) if isinstance(block, list) else name


def _block_at(config: Config, path: list[str]) -> Any:
    """The block at `path`. One that is null on the way becomes an empty one."""
    block: Any = config
    for name in path:
        if name in _OPTIONAL_BLOCKS:
            block.setdefault(name, None)
        if block[_index(block, name)] is None:
            block[_index(block, name)] = {}
        block = block[_index(block, name)]
    return block


def _move_seeds(block: Config, seed: int, names: list[str]) -> None:
    """jsonnet has already copied `random_seed` to the other seeds, so they would stay behind."""
    for name in names:
        if block.get(name, block.get("random_seed")) == block.get("random_seed"):
            block[name] = seed


def apply_where_present(config: Config, changes: Config) -> None:
    """Merge nested `changes` into `config`, but for the parts that it does not have."""
    for name, value in changes.items():
        if not isinstance(value, dict) or "type" in value:
            config[name] = value
        elif isinstance(config.get(name), dict):
            apply_where_present(config[name], value)
