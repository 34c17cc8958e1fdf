"""The errors that conacq raises on purpose."""


class InputError(ValueError):
    """A problem, an example, an option or a file cannot be used. The message says where and why."""


class OracleError(RuntimeError):
    """The oracle failed, or answered something other than yes or no."""
