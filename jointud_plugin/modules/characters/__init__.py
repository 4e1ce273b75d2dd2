"""Reading a word character by character."""
