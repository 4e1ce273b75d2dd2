"""Annotating streams of sentences. Nothing here imports torch or AllenNLP."""
