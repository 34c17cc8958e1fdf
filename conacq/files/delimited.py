"""Write rows as text that a spreadsheet opens, and in which every name stays a name."""

import csv
import io
import re
from collections.abc import Iterable

from conacq.files.spelling import as_text, is_number


def delimited_text(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """Every text is quoted if one holds another delimiter, at which a spreadsheet might split it."""
    lines = [[cell if isinstance(cell, int) else _safe(str(cell)) for cell in row] for row in rows]
    others = re.compile("[;|]" if delimiter == "," else "[,;] *[-+=@]")
    text = io.StringIO()
    quoted = any(others.search(cell) for line in lines for cell in line if isinstance(cell, str))
    csv.writer(
        text, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL if quoted else csv.QUOTE_MINIMAL
    ).writerows(lines)
    return text.getvalue()


def _safe(text: str) -> str:
    return text if is_number(text) else as_text(text)
