"""Putting words in context. Any AllenNLP `Seq2SeqEncoder` may stand here too."""
