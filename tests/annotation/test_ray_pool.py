"""A job on a real cluster of two nodes, all on loopback."""

import importlib.util
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import DEV, FIXTURES, TRAIN, write

from jointud_plugin import Annotator, JointUDError
from jointud_plugin.annotation import ray_pool, streams
from jointud_plugin.annotation.corpus import Corpus, Watcher

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")


def test_an_address_without_a_cluster_is_refused_at_once(annotator, tmp_path):
    with socket.socket() as deaf, pytest.raises(JointUDError, match="no cluster answers"):
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        annotator.annotate_corpus(DEV, output_file=tmp_path / "out", ray=address)


def test_the_output_is_the_same_though_a_worker_is_killed(model, tmp_path):
    # A process that has used Ray cannot safely fork afterwards, and other tests do.
    result = subprocess.run(
        [sys.executable, __file__, model, tmp_path],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert not result.stdout and "Ray prints its notices" in result.stderr


@contextmanager
def cluster():
    import ray
    from ray.cluster_utils import Cluster

    nodes = Cluster(enable_token_auth=False)
    try:
        with ray_pool.staying_private(on_loopback=True) as private:
            for _ in range(2):
                nodes.add_node(num_cpus=1, object_store_memory=80_000_000, **private)
            ray.init(nodes.address, log_to_driver=False)
        assert {node["NodeManagerAddress"] for node in ray.nodes()} == {"127.0.0.1"}
        yield ray, nodes
    finally:
        ray.shutdown()
        nodes.shutdown()


class Killer(Watcher):
    """Kills a worker of the cluster when the first words are done."""

    def __init__(self, process):
        self.process = process

    def advanced(self, words=0, files=0):
        if self.process:
            os.kill(self.process, signal.SIGKILL)
            print("Ray prints its notices like this.")
            self.process = None


def annotate_while_a_worker_is_killed(ray, nodes, model, folder):
    streams.WINDOW_ROWS = streams._LEAST_ROWS = streams._WORTH_SHARING = 100
    annotator = Annotator.load(model, lexicon=write(folder / "l.tsv", "katten\tKISSE\n"))
    inputs = [TRAIN, FIXTURES / "sample.txt", DEV]
    expected = "".join(annotator.annotate_files(inputs))
    assert "KISSE" in expected

    corpus = Corpus(inputs, output_file=folder / "out", ray=nodes.address)
    corpus.watcher = killer = Killer(ray.get(ray.remote(lambda: os.getpid()).remote()))
    corpus.write(annotator)
    assert killer.process is None and (folder / "out").read_text("utf-8") == expected

    bad = write(folder / "bad.conllu", "1\toops\n")
    with pytest.raises(JointUDError, match="bad.conllu:1: 2 columns"):
        annotator.annotate_corpus(bad, output_file=folder / "out", ray=nodes.address)


if __name__ == "__main__":
    with cluster() as (ray, nodes):
        annotate_while_a_worker_is_killed(ray, nodes, *map(Path, sys.argv[1:]))
