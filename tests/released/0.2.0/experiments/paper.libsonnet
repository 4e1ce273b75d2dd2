// Arakelyan, Hambardzumyan and Khachatrian (2018), "Towards JointUD". See docs/paper.md.
function(treebank, code) (import 'base.libsonnet') + {
  train_data_path: 'ud:%s/%s-ud-train.conllu' % [treebank, code],
  validation_data_path: 'ud:%s/%s-ud-dev.conllu' % [treebank, code],

  model+: {
    // §3.1: 300 + 8 + 2 × 25 = 358.
    embedders: {
      vectors: {
        type: 'pretrained',
        pretrained_file: null,  // Set by --vectors.
        suggested_file: 'https://dl.fbaipublicfiles.com/fasttext/vectors-wiki/wiki.%s.vec' % std.split(code, '_')[0],
        max_other_words: 100000,
      },
      casing: { type: 'casing' },
    },
    characters: { type: 'bilstm', embedding_dim: 30, hidden_dim: 25 },
    // §3.2
    encoder: { type: 'lstm_stack', layers: 3, hidden_dim: 150, dropout: 0.5 },
    // §3.3, with the λ of §3.4 as `weight`.
    upos: { type: 'softmax', weight: 0.2 },
    feats: { type: 'per_feature', weight: 1.0, feature_weights: {} },
    lemma: { type: 'gru', weight: 1.0, word_state_input: true, position_input: true },
    loss_per_sentence: true,
  },

  // §2: UDPipe's tokens as they are. With `parser: true`, its trees too.
  udpipe+: { multiword_context: false },

  // §4
  data_loader+: { sentences_per_batch: 20 },
  trainer+: {
    optimizer: { type: 'rmsprop', lr: 0.001, alpha: 0.9, eps: 1e-7 },
    learning_rate_scheduler: { type: 'multi_step', milestones: [6], gamma: 0.5 },
    grad_norm: 1.0,
    validation_metric: '-loss',
    patience: 5,
    num_epochs: 200,
  },
}
