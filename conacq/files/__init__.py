"""The file formats: examples, data, problem files and model files."""

from conacq.files.examples import Examples as Examples
from conacq.files.examples import read_examples as read_examples
from conacq.files.instances import read_instances as read_instances
from conacq.files.storage import ensure_writable as ensure_writable
from conacq.files.storage import replace_text as replace_text
