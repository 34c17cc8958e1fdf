"""The ``conacq`` command."""

from conacq_cli.entry import main

__all__ = ["main"]
