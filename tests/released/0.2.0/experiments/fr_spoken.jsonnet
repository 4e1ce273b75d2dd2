// The paper's model on French-Spoken. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_French-Spoken', 'fr_spoken')
