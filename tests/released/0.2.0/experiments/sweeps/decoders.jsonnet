// The three lemma decoders in the `fast` model, with and without the lexicon. Needs --treebank.
{
  experiment: import '../fast.jsonnet',
  space: {
    'model.lemma': {
      choices: {
        edits: $.experiment.model.lemma,
        attention: { type: 'attention', weight: $.experiment.model.lemma.weight },
        gru: { type: 'gru', weight: 10 },  // Its loss is a mean over characters, not a sum.
      },
    },
    'model.lemma.lexicon': { choices: [true, false] },
  },
  metric: 'lemma',
  sampler: 'grid',
  prune_after: null,
}
