"""The release of both distributions, `jointud` and `jointud-runtime`."""

VERSION = "0.2.0"
