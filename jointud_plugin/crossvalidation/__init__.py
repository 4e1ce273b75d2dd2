"""Scoring a treebank with models that never saw its sentences, and finding its errors."""
