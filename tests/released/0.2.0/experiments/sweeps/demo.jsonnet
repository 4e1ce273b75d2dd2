// Four configurations on the sentences in fixtures/, at a few seconds each.
{
  experiment: (import '../demo.jsonnet') + {
    segmenter+: { min_steps: 30, epochs: 5 },
    trainer+: { num_epochs: 6 },
  },
  space: {
    'trainer.optimizer.lr': { choices: [0.003, 0.01] },
    'model.encoder.dropout': { choices: [0.1, 0.4] },
  },
  metric: 'accuracy',
  sampler: 'grid',
}
