"""What a run does around AllenNLP's trainer."""
