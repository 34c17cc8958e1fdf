"""The problem file: what examples cannot tell, as TOML that a person types."""

import tomllib

from conacq.errors import InputError
from conacq.files import schema
from conacq.files.storage import FilePath, at, decode, read_bytes
from conacq.problems.variables import Variable

VERSION = 2


def read_problem_file(path: FilePath) -> schema.ProblemRecord:
    """What the file states. Its constraints and groups are checked once the variables are complete."""
    with at(path):
        text = decode(read_bytes(path))
        try:
            data = tomllib.loads(text)
        except ValueError as error:
            raise InputError(f"not TOML: {error}") from None
        except RecursionError:
            raise InputError("the TOML is nested too deeply; flatten it") from None
        schema.check_version(version := data.pop("version", VERSION), VERSION)
        if version == 1 and "data" in data:
            raise InputError("version 1 has no data; write version = 2")
        if isinstance(variables := data.get("variables"), dict):
            data["variables"] = {
                name: each if isinstance(each, dict) else {"domain": each} for name, each in variables.items()
            }
        record: schema.ProblemRecord = schema.convert(data, schema.ProblemRecord)
        if record.domain is not None:
            Variable("domain", schema.read_domain(record.domain))
        for name, each in record.variables.items():
            schema.read_variable(name, schema.VariableRecord(each.domain, each.shape), default=[0])
        return record
