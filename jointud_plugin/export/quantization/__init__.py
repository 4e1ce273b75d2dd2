"""Graphs in 8-bit integers, with scales that no batch can change.

ONNX Runtime's own quantizer leaves an LSTM to pick its scales from each batch, which makes a
sentence's result depend on its neighbours.
"""
