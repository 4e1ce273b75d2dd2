// A small `joint` model on the sentences in fixtures/: offline, in under a minute.
local fixtures = std.strReplace(std.thisFile, 'demo.jsonnet', '../fixtures/');
(import 'joint.jsonnet') + {
  train_data_path: fixtures + 'sv_demo-ud-train.conllu',
  validation_data_path: fixtures + 'sv_demo-ud-dev.conllu',
  model+: {
    characters+: { dim: 48 },
    word_dim: 64,
    encoder+: { layers: 2, hidden_dim: 48, dropout: 0.2 },
    lemma+: { hidden_dim: 64 },
    parser+: { arc_dim: 64, label_dim: 24 },
  },
  segmenter+: { epochs: 25, min_steps: 100, encoder+: { layers: 1, hidden_dim: 30 } },
  data_loader+: { words_per_batch: 150, min_batches: 1 },
  trainer+: { num_epochs: 25, optimizer+: { lr: 0.01 }, learning_rate_scheduler+: { warmup_steps: 20 } },
}
