// UPOS, XPOS, FEATS and lemmas for any treebank (--treebank). Nothing pretrained or downloaded.
(import 'base.libsonnet') + {
  udpipe: null,
  segmenter: {
    type: 'network',
    encoder: { type: 'residual_bilstm', layers: 2, hidden_dim: 62, dropout: 0.3, variational: true },
  },
  teaching: import 'teaching.libsonnet',
  model+: {
    decompose: true,
    plain_characters: true,
    characters: {
      type: 'convolution',
      dim: 96,
      layers: 2,
      ngrams: [3, 5],
      dropout: 0.1,
      character_dropout: 0.03,
    },
    embedders: { words: { type: 'learned', dim: 64, word_dropout: 0.4, scale: 4 } },
    word_dim: 156,
    word_input_dropout: 0.05,
    token_dropout: 0.05,
    // Export adds two units, and a multiple of 16 suits a processor's vectors.
    encoder: { type: 'residual_bilstm', layers: 2, hidden_dim: 78, dropout: 0.22, variational: true },
    upos: { type: 'softmax', weight: 1.0, label_smoothing: 0.01 },
    xpos: { type: 'softmax', weight: 1.0, label_smoothing: 0.01, share_parts: true },
    feats: { type: 'softmax', weight: 1.0, label_smoothing: 0.01, share_parts: true },
    lemma: { type: 'edits', weight: 2.0, hidden_dim: 80, lexicon: true },
    neighbours: { weight: 0.4, words: 200 },  // For training only.
    agreement: 4.0,
    bfloat16: true,
  },
  data_loader+: { words_per_batch: 400, min_batches: 80, case_noise: 0.012, invented_words: 0.3 },
  trainer+: {
    num_epochs: 45,
    optimizer: { type: 'fused_adamw', lr: 0.006, betas: [0.85, 0.96], weight_decay: 0.15 },
    learning_rate_scheduler: { type: 'linear_with_warmup', warmup_steps: 200 },
    moving_average: { type: 'weight_average', decay: 0.998 },
    grad_norm: 2.0,
  },
}
