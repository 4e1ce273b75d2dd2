// The paper's §5.3: what helps against overfitting, in the `fast` model. Needs --treebank.
{
  experiment: import '../fast.jsonnet',
  space: {
    'model.encoder.dropout': { low: 0.1, high: 0.6 },
    'model.encoder.variational': { choices: [true, false] },
    'model.embedders.words.word_dropout': { low: 0, high: 0.6 },
    'model.upos.label_smoothing': { low: 0, high: 0.2 },
    'trainer.optimizer.weight_decay': { low: 0.003, high: 0.3, log: true },
    'trainer.moving_average': { choices: { none: null, average: { type: 'weight_average' } } },
  },
  metric: 'accuracy',
  sampler: 'tpe',
  trials: 30,
  prune_after: 10,
}
