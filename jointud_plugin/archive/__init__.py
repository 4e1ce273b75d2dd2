"""Model archives: what they hold, and reading them without trusting them."""

from jointud_plugin.archive.reading import (
    CALIBRATION,
    ENCODER,
    FOLDER,
    FORMAT_VERSION,
    MANIFEST,
    MULTIWORD,
    SCHEME,
    UDPIPE,
    Files,
    check_format,
    damaged,
    is_own,
    own_files,
    read_archive,
    read_folder,
    read_json,
)

__all__ = [
    "CALIBRATION",
    "ENCODER",
    "FOLDER",
    "FORMAT_VERSION",
    "MANIFEST",
    "MULTIWORD",
    "SCHEME",
    "UDPIPE",
    "Files",
    "check_format",
    "damaged",
    "is_own",
    "own_files",
    "read_archive",
    "read_folder",
    "read_json",
]
