// The paper's §5.2: is λ_p = 0.2 right? Only the ratios matter to RMSprop, so λ_l = λ_f = 1 stay.
{
  experiment: import '../fr_spoken.jsonnet',  // Another treebank: --treebank.
  space: {
    'model.upos.weight': { choices: [0.05, 0.2, 1, 5] },
  },
  metric: 'accuracy',
  sampler: 'grid',
  seeds: 3,
  prune_after: null,
}
