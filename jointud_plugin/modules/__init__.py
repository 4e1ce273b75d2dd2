"""The registered parts that a jsonnet file builds a model from."""
