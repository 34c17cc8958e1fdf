"""An oracle for workshop.toml: it judges the complete schedule in the JSON file that it is given."""

import json
import sys
from pathlib import Path

start = json.loads(Path(sys.argv[1]).read_text())
in_order = start["cut"] < start["weld"] < start["paint"] and start["weld"] <= start["inspect"]
print("yes" if in_order and start["inspect"] != start["paint"] else "no")
