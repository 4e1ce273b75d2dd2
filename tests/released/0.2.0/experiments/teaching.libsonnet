// The `teaching` block: what --teacher and --text do. It has no effect without them.
// The settings are in docs/teaching.md.
{
  text_format: 'text',
  text_field: 'text',  // Of JSONL and CSV.
  max_sentence_words: 150,
  columns: null,  // All that the teacher predicts.

  // The student reads the text this often, up to a cap.
  passes: 8,
  max_words: 8000000,

  // Gold data is mixed in throughout, and more of it at the end.
  gold_share: 0.15,
  final_stretch: 0.1,
  final_gold_share: 0.5,
  min_gold_passes: 25,

  words_per_epoch: 350000,
  min_epochs: 20,

  invented_words: false,  // The text has real new words.
  min_confidence: 0.0,
  confidence_power: 0.0,

  // With so much data, the network needs less noise and takes larger steps.
  overrides: {
    model: { encoder: { dropout: 0.15 } },
    data_loader: { words_per_batch: 1000, sentences_per_batch: null },
    trainer: { num_epochs: null },  // As many as the words above need.
  },
}
