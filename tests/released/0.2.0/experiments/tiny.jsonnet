(import 'demo.jsonnet') + {
  dataset_reader+: { max_instances: 60 },
  model+: {
    characters+: { dim: 12, ngrams: [3], ngram_rows: 100 },
    embedders+: { words+: { dim: 8 } },
    word_dim: 16,
    encoder+: { layers: 1, hidden_dim: 14 },
    lemma+: { hidden_dim: 12 },
    parser+: { arc_dim: 12, label_dim: 6 },
    neighbours+: { words: 10 },
    bfloat16: false,
  },
  segmenter+: { dim: 14, max_rows: 500, encoder+: { hidden_dim: 14 } },
  trainer+: { num_epochs: 25, optimizer+: { lr: 0.02 } },
}
