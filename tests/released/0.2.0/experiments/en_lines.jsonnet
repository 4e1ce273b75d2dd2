// The paper's model on English-LinES. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_English-LinES', 'en_lines')
