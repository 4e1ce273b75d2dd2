"""The subcommands of `allennlp`, one to a file. The launcher finds them here."""
