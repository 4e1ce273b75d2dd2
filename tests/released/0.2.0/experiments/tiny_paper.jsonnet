(import 'sv_lines.jsonnet') + {
  train_data_path: (import 'demo.jsonnet').train_data_path,
  validation_data_path: (import 'demo.jsonnet').validation_data_path,
  dataset_reader+: { max_instances: 60 },
  model+: {
    embedders+: { vectors+: { dim: 12 } },
    characters+: { embedding_dim: 10, hidden_dim: 8 },
    encoder+: { layers: 1, hidden_dim: 24, dropout: 0.1 },
  },
  udpipe+: {
    parser: true,
    tokenizer_options: 'epochs=2;dimension=16',
    tagger_options: 'iterations=1;models=1;use_lemma=0;provide_lemma=0',
    parser_options: 'iterations=1;hidden_layer=8;embedding_form=4;embedding_upostag=4;embedding_feats=4;embedding_deprel=4',
  },
  data_loader+: { sentences_per_batch: 5 },
  trainer+: { num_epochs: 8, optimizer+: { lr: 0.02 } },
}
