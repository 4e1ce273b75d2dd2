"""Lemma decoders."""
