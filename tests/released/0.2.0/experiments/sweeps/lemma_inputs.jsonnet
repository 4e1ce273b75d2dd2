// The ablation that the paper's §5.1 did not do: the decoder with and without each added input.
{
  experiment: import '../fr_spoken.jsonnet',  // Another treebank: --treebank.
  space: {
    'model.lemma.word_state_input': { choices: [true, false] },
    'model.lemma.position_input': { choices: [true, false] },
  },
  metric: 'lemma',
  sampler: 'grid',
  seeds: 3,
  prune_after: null,
}
