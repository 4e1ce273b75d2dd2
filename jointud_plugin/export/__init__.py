"""A trained network as ONNX graphs, which annotate without torch."""
