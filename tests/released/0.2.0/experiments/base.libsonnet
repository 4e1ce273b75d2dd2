// What every experiment shares. The settings are in docs/configuration.md.
{
  type: 'jointud',
  include_in_archive: ['jointud'],
  random_seed: 1,
  numpy_seed: self.random_seed,
  pytorch_seed: self.random_seed,

  dataset_reader: { type: 'jointud' },
  datasets_for_vocab_creation: ['train'],
  vocabulary: { min_count: { words: 2 }, max_vocab_size: { words: 30000 } },
  data_loader: { type: 'sentences', shuffle: true },
  validation_data_loader: { type: 'sentences' },
  model: { type: 'jointud' },

  // Trained in a second process and stored in the archive. `null` turns it off.
  udpipe: { tokenizer_options: 'epochs=30', parser: false },

  trainer: {
    type: 'jointud',
    validation_metric: '+accuracy',
    checkpointer: { type: 'whole', keep_most_recent_by_count: 1 },
    callbacks: ['progress', 'tensorboard'],
    enable_default_callbacks: false,
    run_confidence_checks: false,
  },
}
