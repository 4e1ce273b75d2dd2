"""Prints what `jointud serve` manages under load, and its and spaCy's speed beside the Annotator's.

The text is that of a CoNLL-U file. The clients run on the same machine, and take some of its time.
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from jointud_plugin import Annotator
from jointud_plugin.ud.sentences import read_sentences
from jointud_plugin.ud.spacing import running_text

_SENTENCES_A_PARAGRAPH = 10
_WARM_UP = "A first call loads the segmenter."


class Server(NamedTuple):
    """A running `jointud serve`."""

    pid: int
    port: int

    def connect(self) -> closing[http.client.HTTPConnection]:
        """A connection that is kept alive between requests."""
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120))

    def peak_megabytes(self) -> int:
        """The most memory that it has held, as Linux reports it."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 1024

    def cpu_seconds(self) -> float:
        """The processor time that it has used, in all its threads."""
        return time.clock_gettime((~self.pid << 3) | 2)  # Linux's clock for another process.


@contextmanager
def serving(model: str) -> Iterator[Server]:
    """A fresh server, which has seen none of the words."""
    command = [str(Path(sys.executable).with_name("jointud")), "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            line = process.stderr.readline()
            if not (address := re.search(r"127\.0\.0\.1:(\d+)", line)):
                sys.exit(line)
            server = Server(process.pid, int(address[1]))
            with server.connect() as connection:
                annotate(connection, _WARM_UP)
            yield server
        finally:
            process.terminate()


def annotate(connection: http.client.HTTPConnection, text: str) -> None:
    """Ask for every step, and raise an error unless the reply is the annotation of this text."""
    form = urlencode({"data": text, "tokenizer": "", "tagger": "", "parser": ""})
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    connection.request("POST", "/process", form, headers)
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise http.client.HTTPException(f"status {reply.status}")
    echoed = "".join(re.findall(r"^# text = (.*)", json.loads(body)["result"], re.MULTILINE))
    if "".join(echoed.split()) != "".join(text.split()):
        raise http.client.HTTPException("another text")


def ask_until(server: Server, texts: list[str], end: float) -> tuple[list[float], Counter[str]]:
    """One client: the seconds that each answered request took, and why any others were lost."""
    seconds: list[float] = []
    lost: Counter[str] = Counter()
    with server.connect() as connection:
        for text in cycle(texts):
            if (start := time.perf_counter()) > end:
                break
            try:
                annotate(connection, text)
                seconds.append(time.perf_counter() - start)
            except (OSError, http.client.HTTPException) as error:
                lost[repr(error)] += 1
                connection.close()
    return seconds, lost


def report_load(
    title: str, model: str, texts: list[str], clients: int, seconds: float, large: str = ""
) -> None:
    """Each client sends a text as soon as its last is answered. One more may send `large`."""
    with serving(model) as server, ThreadPoolExecutor(clients + 1) as pool:
        idle, start = server.peak_megabytes(), time.perf_counter()
        beside = pool.submit(ask_until, server, [large] if large else [], start + seconds)
        shares = [texts[client % len(texts) :: clients] for client in range(clients)]
        results = list(pool.map(lambda share: ask_until(server, share, start + seconds), shares))
        elapsed = time.perf_counter() - start
        waits = 1000 * np.concatenate([waits for waits, _ in results])
        lost = sum((lost for _, lost in results), beside.result()[1])
        print(
            f"{title}: {len(waits) / elapsed:,.0f} requests/s, median {np.median(waits):,.0f} ms, "
            f"99th percentile {np.percentile(waits, 99):,.0f} ms, {idle} MB idle and "
            f"{server.peak_megabytes()} MB at most, {lost.total()} lost {dict(lost) or ''}"
        )


def report_speed(
    title: str, words: int, work: Callable[[], object], cpu: Callable[[], float] = time.process_time
) -> None:
    """Time `work` by the clock and by the processor."""
    start, cpu_start = time.perf_counter(), cpu()
    work()
    print(
        f"{title}: {words / (time.perf_counter() - start):,.0f} words/s, "
        f"{words / (cpu() - cpu_start):,.0f} words a CPU second"
    )


def report_speeds(model: str, paragraphs: list[str], words: int) -> None:
    """The same raw text through each interface, with a model that is freshly loaded."""
    text = "\n".join(paragraphs)
    annotator = Annotator.load(model)
    annotator.annotate(_WARM_UP)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "text.txt")).write_text(text, encoding="utf-8")
        report_speed("annotate_files", words, lambda: deque(annotator.annotate_files([path]), 0))
    with serving(model) as server, server.connect() as connection:
        report_speed("One request", words, lambda: annotate(connection, text), server.cpu_seconds)
        print(f"  of {len(text.encode()) / 1e6:.1f} MB; {server.peak_megabytes()} MB at most")
    report_spacy("spaCy, the model's tokens", model, paragraphs, words, tokenizer=True)
    report_spacy("spaCy, its own tokens", model, paragraphs, words, tokenizer=False)


def report_spacy(title: str, model: str, texts: list[str], words: int, tokenizer: bool) -> None:
    """`nlp.pipe` over the paragraphs."""
    import spacy

    nlp = spacy.blank("xx")
    nlp.add_pipe("jointud", config={"model": model, "tokenizer": tokenizer})
    nlp(_WARM_UP)
    report_speed(title, words, lambda: deque(nlp.pipe(texts), 0))


def main() -> None:
    """Run the measurements that the command line asks for."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("conllu")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=60, help="0 leaves out the load tests")
    args = parser.parse_args()

    sentences = list(read_sentences(args.conllu))
    texts = ["".join(running_text([sentence])) for sentence in sentences]
    paragraphs = [
        "".join(running_text(sentences[start : start + _SENTENCES_A_PARAGRAPH]))
        for start in range(0, len(sentences), _SENTENCES_A_PARAGRAPH)
    ]
    report_speeds(args.model, paragraphs, sum(len(sentence.words) for sentence in sentences))
    if args.seconds:
        title = f"{args.clients} clients, a sentence a request"
        report_load(title, args.model, texts, args.clients, args.seconds)
        report_load("One client", args.model, texts, 1, args.seconds / 6)
        large = "\n".join(paragraphs)
        report_load(
            "One client, beside large requests", args.model, texts, 1, args.seconds / 6, large
        )


if __name__ == "__main__":
    main()
