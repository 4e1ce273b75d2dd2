// The paper's model on English-EWT. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_English-EWT', 'en_ewt')
