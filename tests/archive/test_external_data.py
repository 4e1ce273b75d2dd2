import numpy as np
import onnx
import pytest
from helpers import ROOT, repack
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.archive.external_data import check_self_contained

TINY = ROOT / "tests/released/0.1.0/models/tiny/model.tar.gz"


def tensor(external):
    values = numpy_helper.from_array(np.zeros(4, np.float32), "location")
    if external:
        onnx.external_data_helper.set_external_data(values, "private.txt")
        values.ClearField("raw_data")
    return values


def graph(*nodes, **fields):
    return helper.make_graph(nodes, "graph", [], [], **fields)


def node(**attributes):
    return helper.make_node("Constant", [], ["location"], **attributes)


def sparse(values):
    return helper.make_sparse_tensor(values, numpy_helper.from_array(np.arange(4)), [8])


def with_function(*nodes, **fields):
    function = helper.make_function("own", "f", [], [], nodes, [], **fields)
    return helper.make_model(graph(), functions=[function])


PLACES = {
    "initializer": lambda t: helper.make_model(graph(initializer=[t])),
    "sparse initializer": lambda t: helper.make_model(graph(sparse_initializer=[sparse(t)])),
    "constant": lambda t: helper.make_model(graph(node(value=t))),
    "sparse constant": lambda t: helper.make_model(graph(node(sparse_value=sparse(t)))),
    "list": lambda t: helper.make_model(graph(node(alpha=0.5, values=[t]))),
    "subgraph": lambda t: helper.make_model(graph(node(body=graph(initializer=[t])))),
    "subgraphs": lambda t: helper.make_model(graph(node(bodies=[graph(node(value=t))]))),
    "function": lambda t: with_function(node(body=graph(node(value=t)))),
    "default": lambda t: with_function(attribute_protos=[helper.make_attribute("value", t)]),
}


@pytest.mark.parametrize("place", PLACES)
def test_external_data_is_found_wherever_a_tensor_can_be(place):
    check_self_contained(PLACES[place](tensor(external=False)).SerializeToString())
    with pytest.raises(ValueError, match="outside the archive"):
        check_self_contained(PLACES[place](tensor(external=True)).SerializeToString())


def test_a_model_cannot_read_a_file_in_the_working_folder(tmp_path, monkeypatch):
    def with_weights_outside(data):
        model = onnx.load_from_string(data)
        onnx.save(model, "graph.onnx", save_as_external_data=True, location="private.txt")
        return (tmp_path / "graph.onnx").read_bytes()

    monkeypatch.chdir(tmp_path)
    repack(TINY, "m.tar.gz", **{"jointud/relations.onnx": with_weights_outside})
    with pytest.raises(JointUDError, match="m.tar.gz: .*relations.onnx.*outside the archive"):
        Annotator.load("m.tar.gz")


@given(st.binary(max_size=30), st.binary(max_size=30))
def test_any_bytes_are_passed_or_plainly_refused(before, after):
    try:
        check_self_contained(before + b"location" + after)
    except ValueError as error:
        assert "ONNX graph" in str(error) or "outside the archive" in str(error)
