"""Importing this registers everything with AllenNLP. A new part's file needs no entry here."""

import pkgutil
from importlib import import_module

import jointud_plugin.modules

for _found in pkgutil.walk_packages(jointud_plugin.modules.__path__, "jointud_plugin.modules."):
    import_module(_found.name)
for _name in ("dataset_reader", "model", "predictor", "training.train_model"):
    import_module(f"jointud_plugin.{_name}")
