"""Text to sentences, tokens and words, behind one protocol."""
