// `fast` with a dependency parser and a larger encoder: every UD column from one network.
(import 'fast.jsonnet') + {
  model+: {
    word_dim: 256,
    encoder+: { layers: 3, hidden_dim: 192 },
    parser: { type: 'biaffine', weight: 1.5, valid_trees: true },
  },
  trainer+: { num_epochs: 40, optimizer+: { lr: 0.004 } },
}
