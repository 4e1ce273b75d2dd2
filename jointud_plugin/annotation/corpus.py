"""One job over files and folders, from the listing of its inputs to its last output."""

import errno
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from jointud_plugin.annotation.options import FILE_OPTIONS, SPEED_OPTIONS
from jointud_plugin.annotation.streams import processed
from jointud_plugin.documents import destinations, formats
from jointud_plugin.documents.reading import read_sources
from jointud_plugin.documents.sources import Source, list_sources
from jointud_plugin.documents.writing import Block, SourceEnd, assemble, without_faults
from jointud_plugin.errors import JointUDError
from jointud_plugin.ud.files import PathLike, standard_descriptor, write_bytes
from jointud_plugin.ud.formats import OUTPUT_FORMATS, RECORD_FORMATS, output_format_of

if TYPE_CHECKING:
    from collections.abc import Generator, Iterable

    from jointud_plugin.annotation.annotator import Annotator

_FAULTS_OF_ONE_OUTPUT = (
    errno.EACCES,
    errno.EEXIST,
    errno.EISDIR,
    errno.ENOTDIR,
    errno.ENAMETOOLONG,
)


class Report(NamedTuple):
    """What became of each input file."""

    annotated: list[str]
    up_to_date: list[str]
    failed: dict[str, str]
    """Each bad file, with its fault."""
    passed_over: list[str]
    """Files in the folders whose endings are not those of an input."""


class Watcher:
    """Is told how a job is going. A command shows it; this one does nothing."""

    def started(self, files: int) -> None:
        """There are this many files to annotate."""

    def advanced(self, words: int = 0, files: int = 0) -> None:
        """This much more is done."""

    def noted(self, message: str) -> None:
        """Something happened that the user should know of."""


class Corpus:
    """Inputs, formats and a destination. Making one checks them, before any model is loaded."""

    def __init__(
        self,
        inputs: PathLike | Iterable[PathLike],
        input_format: str | None = None,
        output_format: str | None = None,
        encoding: str | None = None,
        text_field: str = "text",
        output_file: PathLike | None = None,
        output_dir: PathLike | None = None,
        ray: str | None = None,
    ) -> None:
        """The arguments are the options of `jointud annotate`. `-` is a standard stream."""
        if output_file and output_dir:
            raise JointUDError("give --output-file or --output-dir, not both")
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise JointUDError(f"--encoding: Python has no text encoding {encoding}") from None
        self.output_format = output_format or output_format_of(output_file or "-")
        self.output_file, self.output_dir, self.ray = output_file, output_dir, ray
        self.encoding, self.text_field = encoding, text_field
        is_output = destinations.output_test(output_file, output_dir)
        self.sources, self.passed_over = list_sources(inputs, input_format, is_output)
        self.fork = False
        """Whether workers are processes. Only a command knows that it is safe to fork."""
        self.watcher = Watcher()
        self.also_depends_on: list[PathLike] = []
        """Files besides the Annotator's that the results depend on."""
        self.other_settings: object = None
        """Anything else that they depend on."""
        if output_file:
            destinations.check_output_file(output_file, self.output_format, self.sources)

    def blocks(self, annotator: Annotator) -> Iterator[Block]:
        """All the output as one file. The first fault is raised."""
        writer = self._writer(annotator)
        if header := writer.header():
            yield Block([header.encode()])
        with closing(self._annotated(annotator, self.sources, writer)) as results:
            yield from without_faults(results)

    def write(self, annotator: Annotator) -> Report:
        """Annotate, and write to the destination."""
        used = [annotator.path, *map(annotator.options.get, FILE_OPTIONS), *self.also_depends_on]
        used_files = [path for path in used if path]
        if self.output_dir:
            return self._write_folder(annotator, self.output_dir, used_files)
        if not self.output_file:
            raise JointUDError("give output_file or output_dir")
        destinations.refuse_overwriting([self.output_file], used_files)
        self.watcher.started(len(self.sources))
        if self.output_file == "-":
            with open(standard_descriptor("stdout"), "wb", closefd=False) as stream:
                for block in self.blocks(annotator):
                    stream.writelines(block.sentences)
                    if not block.sentences:
                        stream.flush()
        else:
            content = (b"".join(block.sentences) for block in self.blocks(annotator))
            write_bytes(self.output_file, content)
        return Report([source.path for source in self.sources], [], {}, self.passed_over)

    def _write_folder(self, annotator: Annotator, path: PathLike, used: list[PathLike]) -> Report:
        from jointud_plugin.documents.output_folder import OutputFolder, checksum, targets_of
        from jointud_plugin.version import VERSION

        writer = self._writer(annotator)
        targets = targets_of(self.sources, OUTPUT_FORMATS[self.output_format])
        destinations.refuse_overwriting(
            [os.path.join(path, target) for target in targets.values()],
            [*used, *(source.path for source in self.sources)],
        )
        ignored = (*FILE_OPTIONS, *SPEED_OPTIONS)
        options = sorted((k, v) for k, v in annotator.options.items() if v and k not in ignored)
        reading = self.encoding, self.text_field
        settings = VERSION, list(map(checksum, used)), options, reading, self.other_settings
        folder = OutputFolder(path, targets, settings)

        report, stale = Report([], [], {}, self.passed_over), []
        for source in self.sources:
            if folder.is_up_to_date(source):
                report.up_to_date.append(source.path)
            else:
                stale.append(source)
        self.watcher.started(len(stale))
        with closing(self._annotated(annotator, stale, writer)) as results:
            for source in stale:
                write = partial(folder.write, source)
                if fault := self._write_one(write, writer.header(), results):
                    report.failed[source.path] = fault
                    self.watcher.noted(fault)
                else:
                    report.annotated.append(source.path)
        return report

    def _write_one(
        self,
        write: Callable[[Iterable[bytes]], object],
        header: str,
        results: Iterator[Block | SourceEnd],
    ) -> str | None:
        """Write the next file's results, and give its fault if it has one."""
        ends: list[SourceEnd] = []

        def blocks() -> Iterator[bytes]:
            while isinstance(result := next(results), Block):
                yield b"".join(result.sentences)
            ends.append(result)
            if result.fault:
                raise result.fault

        try:
            if moved_to := write(chain([header.encode()], blocks())):
                self.watcher.noted(
                    f"{moved_to}: holds the file that was in the way of a new result"
                )
        except JointUDError as fault:
            if not ends:  # It is the whole job that has failed.
                raise
            return str(fault)
        except OSError as error:
            if error.errno not in _FAULTS_OF_ONE_OUTPUT:
                raise
            if not ends:
                next(result for result in results if isinstance(result, SourceEnd))
            return f"{error.filename}: {error.strerror}"
        return None

    def _writer(self, annotator: Annotator) -> formats.OutputFormat:
        """The output format, once it is clear that the model can read every input."""
        for name, source in {source.input_format: source for source in self.sources}.items():
            if name != "conllu":
                annotator.work.splitter.check("text" if name in RECORD_FORMATS else name)
            elif annotator.work.offsets:
                raise JointUDError(f"{source.path}: --offsets needs raw text, and this is CoNLL-U")
        return formats.output_format(self.output_format, annotator.work.offsets)

    def _annotated(
        self, annotator: Annotator, sources: Sequence[Source], writer: formats.OutputFormat
    ) -> Generator[Block | SourceEnd]:
        pieces = read_sources(sources, self.encoding, self.text_field)
        if self.ray:
            from jointud_plugin.annotation.ray_pool import on_ray

            results = on_ray(self.ray, annotator, pieces, writer)
        else:
            process = partial(annotator.work.write, writer=writer)
            results = processed(pieces, process, annotator.workers, self.fork)
        for result in assemble(results, writer):
            if isinstance(result, Block):
                self.watcher.advanced(words=result.words)
            else:
                self.watcher.advanced(files=1)
            yield result
