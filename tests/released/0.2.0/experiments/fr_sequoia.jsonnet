// The paper's model on French-Sequoia. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_French-Sequoia', 'fr_sequoia')
