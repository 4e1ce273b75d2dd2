// The paper's model on Swedish-LinES. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_Swedish-LinES', 'sv_lines')
