// The paper's model on Arabic-PADT. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_Arabic-PADT', 'ar_padt')
