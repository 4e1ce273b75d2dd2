// Trial 0, with its best seed. Dev accuracy: 6.582
{
  "data_loader": {
    "case_noise": 0.012,
    "invented_words": 0.3,
    "min_batches": 1,
    "shuffle": true,
    "type": "sentences",
    "words_per_batch": 150
  },
  "dataset_reader": {
    "max_instances": 10,
    "type": "jointud"
  },
  "datasets_for_vocab_creation": [
    "train"
  ],
  "include_in_archive": [
    "jointud"
  ],
  "int8": false,
  "model": {
    "agreement": 4,
    "bfloat16": false,
    "characters": {
      "character_dropout": 0.03,
      "dim": 12,
      "dropout": 0.1,
      "layers": 2,
      "ngram_rows": 100,
      "ngrams": [
        3
      ],
      "type": "convolution"
    },
    "decompose": true,
    "embedders": {
      "words": {
        "dim": 8,
        "scale": 4,
        "type": "learned",
        "word_dropout": 0.4
      }
    },
    "encoder": {
      "dropout": 0.2,
      "hidden_dim": 14,
      "layers": 1,
      "type": "residual_bilstm",
      "variational": true
    },
    "feats": {
      "label_smoothing": 0.01,
      "share_parts": true,
      "type": "softmax",
      "weight": 1
    },
    "lemma": {
      "hidden_dim": 12,
      "lexicon": true,
      "type": "edits",
      "weight": 2
    },
    "neighbours": {
      "weight": 0.4,
      "words": 10
    },
    "parser": {
      "arc_dim": 12,
      "label_dim": 6,
      "type": "biaffine",
      "valid_trees": true,
      "weight": 1.5
    },
    "plain_characters": true,
    "token_dropout": 0.05,
    "type": "jointud",
    "upos": {
      "label_smoothing": 0.01,
      "type": "softmax",
      "weight": 1
    },
    "word_dim": 16,
    "word_input_dropout": 0.05,
    "xpos": {
      "label_smoothing": 0.01,
      "share_parts": true,
      "type": "softmax",
      "weight": 1
    }
  },
  "numpy_seed": 1,
  "pytorch_seed": 1,
  "random_seed": 1,
  "segmenter": null,
  "train_data_path": "/tmp/project/fixtures/sv_demo-ud-train.conllu",
  "trainer": {
    "callbacks": [
      "progress",
      "tensorboard"
    ],
    "checkpointer": {
      "keep_most_recent_by_count": 1,
      "type": "whole"
    },
    "enable_default_callbacks": false,
    "grad_norm": 2,
    "learning_rate_scheduler": {
      "type": "linear_with_warmup",
      "warmup_steps": 20
    },
    "moving_average": {
      "decay": 0.998,
      "type": "weight_average"
    },
    "num_epochs": 1,
    "optimizer": {
      "betas": [
        0.85,
        0.96
      ],
      "lr": 0.003,
      "type": "fused_adamw",
      "weight_decay": 0.15
    },
    "run_confidence_checks": false,
    "type": "jointud",
    "validation_metric": "+accuracy"
  },
  "type": "jointud",
  "udpipe": null,
  "validation_data_loader": {
    "type": "sentences"
  },
  "validation_data_path": "/tmp/project/fixtures/sv_demo-ud-dev.conllu",
  "vocabulary": {
    "max_vocab_size": {
      "words": 30000
    },
    "min_count": {
      "words": 2
    }
  }
}
