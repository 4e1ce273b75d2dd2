"""The experiments and the demo treebank that come with JointUD."""

from pathlib import Path


def shipped_folder() -> Path:
    """The folder of `experiments/` and `fixtures/`: inside a wheel's package, or the checkout."""
    package = Path(__file__).parents[1]
    return package / "resources" if (package / "resources").is_dir() else package.parent
