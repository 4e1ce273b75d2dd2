"""Builds `jointud-runtime`: the source of `jointud`, with only what annotating needs installed."""

import shutil
from pathlib import Path

from setuptools import find_packages, setup

CHECKOUT = Path("..")
PACKAGE = Path("jointud_plugin")

# setuptools would ship whatever an earlier build left there, deleted modules too.
shutil.rmtree(Path("build", "lib"), ignore_errors=True)

# A source distribution can hold only what is under this folder, so the source is copied here.
if not Path("PKG-INFO").exists():
    shutil.rmtree(PACKAGE, ignore_errors=True)
    shutil.copytree(CHECKOUT / PACKAGE, PACKAGE, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in ("experiments", "fixtures"):  # For `jointud init`.
        shutil.copytree(CHECKOUT / folder, PACKAGE / "resources" / folder)

setup(
    packages=find_packages(include=[f"{PACKAGE}*"]),
    package_data={str(PACKAGE): ["**/*"]},
    include_package_data=False,
)
