// The paper's model on Finnish-FTB. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_Finnish-FTB', 'fi_ftb')
