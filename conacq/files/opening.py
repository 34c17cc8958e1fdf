"""Open a file of examples or of data, whatever its format."""

from pathlib import Path

from conacq.errors import InputError
from conacq.files.asides import is_note_sheet
from conacq.files.blocks import Block, find_blocks
from conacq.files.options import Options
from conacq.files.sheets import Sheet, text_sheet
from conacq.files.storage import at, decode, read_bytes
from conacq.files.workbooks import workbook_sheets


def open_sheets(path: str) -> str | list[Sheet]:
    """The text of a JSON file, or the sheets of any other, without those of notes."""
    suffix = Path(path).suffix.lower()
    with at(path):
        data = read_bytes(path)
        if data.startswith(b"PK\3\4"):
            sheets = workbook_sheets(path, data)
        elif suffix in (".xlsx", ".xls"):
            raise InputError("it is not an xlsx workbook, or has a password; save it as plain xlsx or as CSV")
        elif suffix == ".toml":
            raise InputError("a TOML file states a problem, not examples or data; give it with --problem")
        else:
            text, delimited = decode(data), suffix in (".csv", ".tsv")
            if suffix in (".json", ".jsonl") or (not delimited and text.lstrip().startswith(("{", "["))):
                return text
            sheets = [text_sheet(path, text, delimited)]
    return [sheet for sheet in sheets if not is_note_sheet(sheet.name)] or sheets


def open_file(path: str, options: Options) -> str | list[list[Block]]:
    """The text of a JSON file, or the blocks of each sheet of any other."""
    sheets = open_sheets(path)
    return sheets if isinstance(sheets, str) else blocks_of(path, sheets, options)


def blocks_of(path: str, sheets: list[Sheet], options: Options) -> list[list[Block]]:
    """The blocks of each sheet that has any."""
    for sheet in sheets:
        sheet.refuse_faults(sheet.faults)
    with at(path):
        tables = [blocks for sheet in sheets if (blocks := find_blocks(sheet, options))]
        if not tables:
            raise InputError("the file is empty")
        return tables
