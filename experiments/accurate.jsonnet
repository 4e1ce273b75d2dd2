// `joint` over a multilingual transformer, which is downloaded once (1.1 GB).
(import 'joint.jsonnet') + {
  segmenter+: { judge: {} },  // The transformer decides doubtful sentence ends.
  model+: {
    sentence_embedder: {
      type: 'transformer',
      model_name: 'FacebookAI/xlm-roberta-base',
      layers: [4, 6, 7, 8, 9],
      fine_tune: false,
      adapter_epochs: 6,  // Until the last ones, it is frozen and runs only once.
      dim: 256,
      dropout: 0.2,
    },
    word_dim: 128,
    encoder+: { layers: 2, hidden_dim: 190 },
    parser+: { arc_dim: 256, label_dim: 64 },
    neighbours: null,  // The transformer has seen them.
  },
  data_loader+: { words_per_batch: 350 },
  trainer+: { num_epochs: 24, optimizer+: { lr: 0.002 }, moving_average+: { decay: 0.995 } },
}
