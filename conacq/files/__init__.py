"""The file formats: examples, problem files and model files."""

from conacq.files.storage import ensure_writable as ensure_writable
from conacq.files.storage import replace_text as replace_text
