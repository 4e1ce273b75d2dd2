// The paper's model on Korean-GSD. Its network and loss weights are in paper.libsonnet.
(import 'paper.libsonnet')('UD_Korean-GSD', 'ko_gsd')
