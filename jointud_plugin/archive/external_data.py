"""Finding tensors that an ONNX graph keeps in other files.

ONNX Runtime would read such a tensor from the working folder, and has no setting that forbids it.
The `onnx` package is too large for the light distribution and too slow to import, so this follows
the few fields of onnx.proto that lead to a tensor.
"""

from collections.abc import Iterator

# For each kind of message: the kind that each field holds, by the field's number.
_NESTED = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "function": {7: "node", 11: "attribute"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": {13: "external_data"},
}
# Protocol Buffers' wire types.
_VARINT, _SIZED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def check_self_contained(graph: bytes) -> None:
    """Raise ValueError if a serialized ONNX model could make ONNX Runtime read another file."""
    if graph[4:8] == b"ORTM":  # ONNX Runtime would take this for a format of its own.
        raise ValueError("not an ONNX graph")
    # A tensor names its file under this key, so almost no honest graph needs to be walked.
    if b"location" in graph and _has_external_data(memoryview(graph), "model"):
        raise ValueError("the graph asks to read a file outside the archive")


def _has_external_data(message: memoryview, kind: str) -> bool:
    return kind == "external_data" or any(
        _has_external_data(content, _NESTED[kind][number])
        for number, content in _sized_fields(message)
        if number in _NESTED[kind]
    )


def _sized_fields(message: memoryview) -> Iterator[tuple[int, memoryview]]:
    """The number and content of each field that could be a message."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, wire_type = divmod(tag % 2**32, 8)
        if wire_type == _SIZED:
            size, position = _varint(message, position)
            yield number, message[position : position + size]
            position += size
        elif wire_type == _VARINT:
            _, position = _varint(message, position)
        elif wire_type in _FIXED_BYTES:
            position += _FIXED_BYTES[wire_type]
        else:
            raise ValueError("not an ONNX graph")


def _varint(message: memoryview, start: int) -> tuple[int, int]:
    """The integer at `start`, and the position after it."""
    value = 0
    for index, byte in enumerate(message[start : start + 10]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, start + index + 1
    raise ValueError("not an ONNX graph")
