"""Heads for UPOS, XPOS and FEATS."""
