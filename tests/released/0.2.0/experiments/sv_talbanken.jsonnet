// The paper's model on Swedish-Talbanken. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_Swedish-Talbanken', 'sv_talbanken')
