"""Scoring a model, and showing what it gets wrong."""
