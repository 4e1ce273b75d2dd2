"""The `jointud` and `allennlp` commands."""
