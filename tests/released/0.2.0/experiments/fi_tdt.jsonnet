// The paper's model on Finnish-TDT. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_Finnish-TDT', 'fi_tdt')
