"""Puts AllenNLP's last release, unmodified, into this distribution.

No installer can resolve that release's own requirements: see docs/architecture.md.
"""

import subprocess
import sys
from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup

BUNDLED = Path("build", "bundled")
RECORD = BUNDLED / "allennlp-2.10.1.dist-info"

if not (RECORD / "RECORD").exists():
    options = [
        "--no-deps",
        "--no-compile",
        "--require-hashes",
        "--upgrade",
        "--target",
        str(BUNDLED),
    ]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, "-r", "bundled.txt"], check=True
    )

DATA = {
    "jointud_plugin.resources.experiments": "experiments",
    "jointud_plugin.resources.fixtures": "fixtures",
    "jointud_plugin.resources.allennlp_release": RECORD.as_posix(),
}
setup(
    packages=[
        *find_packages(include=["jointud_plugin*"]),
        *find_namespace_packages(
            str(BUNDLED), include=["allennlp", "allennlp.*"], exclude=["*__pycache__"]
        ),
        *DATA,
    ],
    package_dir={"allennlp": (BUNDLED / "allennlp").as_posix(), **DATA},
    package_data={
        "jointud_plugin": ["py.typed", "*/*.html"],
        "allennlp": ["py.typed", "tools/**/*"],
        "jointud_plugin.resources.experiments": ["**/*sonnet"],
        "jointud_plugin.resources.fixtures": ["*.*"],
        "jointud_plugin.resources.allennlp_release": ["LICENSE", "METADATA"],
    },
)
