// The paper's model on English-GUM. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_English-GUM', 'en_gum')
