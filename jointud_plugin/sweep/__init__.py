"""Searching an experiment's settings with Optuna."""
