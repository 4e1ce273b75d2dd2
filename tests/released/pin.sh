#!/usr/bin/env bash
# Records what a release writes, so that every later release is tested on it.
#
#   tests/released/pin.sh tests/released/0.2.0
#
# Run it once for each release that changes a format, with that release's `allennlp` and `jointud`
# on the PATH, and commit the folder. test_released.py finds it. Never write a pinned folder anew.
set -euo pipefail
export OMP_NUM_THREADS=1 CUDA_VISIBLE_DEVICES=

mkdir "$1"
pinned=$(cd "$1" && pwd)
scratch=/tmp/project  # A sweep records absolute paths, and this one says nothing of the machine.
mkdir "$scratch"
trap 'rm -rf "$scratch"' EXIT

# The experiment files and the demo treebank, as users of the release have them.
jointud init "$pinned"
cd "$pinned"

# Every column, a segmenter and exported graphs.
cat >experiments/tiny.jsonnet <<'JSONNET'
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
JSONNET

# The paper's model, with UDPipe's tokenizer, tagger and parser.
cat >experiments/tiny_paper.jsonnet <<'JSONNET'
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
JSONNET

# A study of two trials, of which one is run here.
cat >experiments/sweeps/tiny.jsonnet <<'JSONNET'
{
  experiment: (import '../tiny.jsonnet') + {
    dataset_reader+: { max_instances: 10 },
    segmenter: null,
    int8: false,
    trainer+: { num_epochs: 1 },
  },
  space: { 'trainer.optimizer.lr': { choices: [0.003, 0.01] } },
  sampler: 'grid',
}
JSONNET

for name in tiny tiny_paper; do
  mkdir -p "models/$name"
  model=models/$name/model.tar.gz
  allennlp train "experiments/$name.jsonnet" -s "$scratch/$name"
  gzip -dc "$scratch/$name/model.tar.gz" | gzip -9n >"$model"
  jointud annotate "$model" fixtures/sample.txt >"models/$name/sample.conllu"
  jointud annotate "$model" fixtures/sv_demo-ud-test.conllu >"models/$name/test.conllu"
  allennlp evaluate "$model" fixtures/sv_demo-ud-test.conllu --output-file "models/$name/scores.json"
done

cp -r experiments fixtures "$scratch"
cd "$scratch"
allennlp sweep experiments/sweeps/tiny.jsonnet -s sweep --trials 1
gzip -dc sweep/model.tar.gz | gzip -9n >small.tar.gz
find sweep \( -name model.tar.gz -o -name report.html -o -name '*.log' -o -name '*.lock' \) -delete
mv small.tar.gz sweep/trials/0/model.tar.gz  # Resuming links it as the sweep's own again.
python - <<'PYTHON'
import sqlite3

study = sqlite3.connect("sweep/study.db", isolation_level=None)
study.execute("UPDATE trial_user_attributes SET value_json = '\"host:/sweep\"' WHERE key = 'place'")
study.execute("VACUUM")
PYTHON
cp -r sweep "$pinned"
