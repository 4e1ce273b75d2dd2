"""Builds `jointud`: all of `jointud-runtime`, what training needs, and AllenNLP's last release.

No installer can resolve that release's own requirements, so it is bundled: see docs/install.md.
"""

import hashlib
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from setuptools import find_namespace_packages, find_packages, setup

PIN = Path("bundled.txt")
WHEEL = Path("bundled", "allennlp-2.10.1-py3-none-any.whl")
UNPACKED = Path("build", "bundled")

MENDS = {
    # Current transformers and huggingface_hub lack names that these read as they are imported.
    "allennlp/training/optimizers.py": {
        "transformers.AdamW": "torch.optim.AdamW",
        "        correct_bias: bool = True,\n": "",
        "            correct_bias=correct_bias,\n": "",
    },
    "allennlp/common/push_to_hf.py": {"import HfApi, HfFolder, Repository": "import HfApi"},
    # Only images need torchvision, which fails to import beside any torch but its own build.
    "allennlp/data/image_loader.py": {"import torchvision\n": ""},
    "allennlp/modules/vision/grid_embedder.py": {"import torchvision\n": ""},
    "allennlp/modules/vision/region_detector.py": {
        "import torchvision\nimport torchvision.ops.boxes as box_ops\n": ""
    },
}
NOTICE = "# Changed from AllenNLP 2.10.1 for JointUD: see MENDS in its setup.py.\n"


def fetch_allennlp() -> None:
    """Download the pinned wheel unless it is there, as it is in a source distribution."""
    command = ["pip", "download", "--no-deps", "-r", str(PIN), "-d", str(WHEEL.parent)]
    if not WHEEL.exists() and subprocess.run([sys.executable, "-m", *command]).returncode:
        sys.exit(f"Could not fetch {WHEEL}. To build offline, first run: {' '.join(command)}")
    if hashlib.sha256(WHEEL.read_bytes()).hexdigest() not in PIN.read_text("utf-8"):
        sys.exit(f"{WHEEL} is not the file that {PIN} pins. Delete it, and build again.")


def unpack_allennlp() -> None:
    """Unpack the wheel, and mend it."""
    with zipfile.ZipFile(WHEEL) as wheel:
        wheel.extractall(UNPACKED)
    for name, replacements in MENDS.items():
        source = (UNPACKED / name).read_text("utf-8")
        for old, new in replacements.items():
            source = source.replace(old, new)
        (UNPACKED / name).write_text(NOTICE + source, "utf-8")


# setuptools would ship whatever an earlier build left there, deleted modules too.
shutil.rmtree(Path("build", "lib"), ignore_errors=True)
fetch_allennlp()
unpack_allennlp()

runtime = tomllib.loads(Path("runtime", "pyproject.toml").read_text("utf-8"))["project"]
groups = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["dependency-groups"]
extras = runtime["optional-dependencies"]
scripts = runtime["scripts"] | {"allennlp": "jointud_plugin.commands.allennlp:main"}
entry_points = runtime.get("entry-points", {}) | {"console_scripts": scripts}
data = {
    "jointud_plugin.resources.experiments": "experiments",
    "jointud_plugin.resources.fixtures": "fixtures",
    "jointud_plugin.resources.allennlp_release": f"{UNPACKED.as_posix()}/allennlp-2.10.1.dist-info",
}

setup(
    python_requires=runtime["requires-python"],
    install_requires=runtime["dependencies"] + groups["training"] + groups["allennlp"],
    extras_require=extras | {"dev": groups["dev"] + extras["ray"] + extras["serve"]},
    entry_points={
        group: [f"{name} = {target}" for name, target in targets.items()]
        for group, targets in entry_points.items()
    },
    packages=[
        *find_packages(include=["jointud_plugin*"]),
        *find_namespace_packages(
            str(UNPACKED), include=["allennlp", "allennlp.*"], exclude=["*__pycache__"]
        ),
        *data,
    ],
    package_dir={"allennlp": (UNPACKED / "allennlp").as_posix(), **data},
    package_data={
        "jointud_plugin": ["**/*"],
        "allennlp": ["py.typed", "tools/**/*"],
        "jointud_plugin.resources.experiments": ["**/*sonnet"],
        "jointud_plugin.resources.fixtures": ["*.*"],
        "jointud_plugin.resources.allennlp_release": ["LICENSE", "METADATA"],
    },
    exclude_package_data={"": ["*.pyc"]},
)
