"""What a word brings to its sentence, besides its characters."""
