{
  experiment: (import '../tiny.jsonnet') + {
    dataset_reader+: { max_instances: 10 },
    segmenter: null,
    int8: false,
    trainer+: { num_epochs: 1 },
  },
  space: { 'trainer.optimizer.lr': { choices: [0.003, 0.01] } },
  sampler: 'grid',
}
