"""Giving a run's archive its UDPipe model (the paper's §2), while the network trains."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jointud_plugin import archive
from jointud_plugin.console import say
from jointud_plugin.errors import JointUDError
from jointud_plugin.segmentation.udpipe import UDPipe
from jointud_plugin.training.segmenters import udpipe_worker
from jointud_plugin.training.segmenters.base import SegmenterJob, SegmenterTraining
from jointud_plugin.training.segmenters.multiword import learn_rules
from jointud_plugin.ud.files import write_text
from jointud_plugin.ud.treebanks import read_data

_TAGS_ONLY = "models=1;use_lemma=0;provide_lemma=0"
"""The first of the two taggers in UDPipe's baselines. Its parser reads nothing of the second."""


@SegmenterTraining.register("udpipe")
class UDPipeTraining(SegmenterTraining):
    """The `udpipe` block of an experiment. Options are in UDPipe's own `name=value;...` form."""

    def __init__(
        self,
        *,
        file: str | None = None,
        parser: bool = False,
        multiword_context: bool = True,
        tokenizer_options: str = "",
        tagger_options: str = _TAGS_ONLY,
        parser_options: str = "",
    ) -> None:
        if file and not UDPipe(file).tokenizes:
            raise JointUDError(f"{file}: this UDPipe model has no tokenizer")
        self._file, self._multiword_context = file, multiword_context
        others = [tagger_options, parser_options] if parser else [udpipe_worker.NONE] * 2
        self._options = [tokenizer_options, *others]

    @contextmanager
    def running(self, job: SegmenterJob) -> Iterator[None]:
        """When the block has ended without an error, the run has the model or has said why not."""
        run, train, dev = job.run, job.train, job.dev
        folder, log = Path(run, archive.FOLDER), Path(run, "udpipe.log")
        if self._file:
            shutil.copyfile(self._file, folder / archive.UDPIPE)
            yield
            return
        arguments = json.dumps([str(run), train, dev, self._options])
        command = [sys.executable, "-P", "-m", udpipe_worker.__name__, arguments]
        with (
            open(log, "wb") as output,
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output
            ) as worker,
        ):
            try:
                yield
                if worker.poll() is None:
                    say(f"Waiting for UDPipe to finish training (see {log}).")
                worker.wait()
            finally:
                worker.kill()
        if worker.returncode:
            reason = log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
            say(f"No tokenizer was trained ({reason}). Raw text will need --udpipe FILE.")
        elif self._multiword_context:
            rules = learn_rules(sentence for sentence, _ in read_data(train))
            write_text(folder / archive.MULTIWORD, [json.dumps(rules)])
