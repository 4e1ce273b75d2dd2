"""The ways of giving a run its segmenter."""
