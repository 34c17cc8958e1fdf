"""Change some cells inside an xlsx file, and leave all else in it as it is."""

import io
import re
import zipfile
from collections.abc import Mapping
from xml.dom.minidom import Document, Element, parseString

from openpyxl.utils import coordinate_to_tuple, range_boundaries

from conacq.errors import InputError
from conacq.files.spelling import printable, tidy
from conacq.files.workbooks import Address, cell_name, sheet_parts

Value = str | float
Values = Mapping[Address, Value]

_AFTER_SETTINGS = (
    rb"oleSize|customWorkbookViews|pivotCaches|smartTagPr|smartTagTypes|webPublishing|fileRecoveryPr"
    rb"|webPublishObjects|extLst"
)


def legal(text: str) -> str:
    """The text without the characters that XML forbids."""
    return "\n".join(map(printable, text.split("\n"))).replace("\ufffe", "").replace("\uffff", "")


def unpacked(data: bytes) -> dict[str, bytes]:
    """The members of a zip file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(members: Mapping[str, bytes]) -> bytes:
    """A zip file without times, so that the same content always gives the same file."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def with_cells(data: bytes, sheet: str, changes: Values, shown: Mapping[Address, str]) -> bytes:
    """A workbook with other values in some cells. A merged cell that changes is split, as it is `shown`.

    openpyxl would drop drop-downs, drawings and the values of formulas. ElementTree would rename the
    prefixes of namespaces, which Excel then refuses.
    """
    members = unpacked(data)
    part = next(path for name, path in sheet_parts(members.__getitem__).items() if tidy(name) == sheet)
    page = _Page(members[part])
    for address, value in (page.unmerge(changes, shown) | dict(changes)).items():
        page.put(address, value)
    members[part] = page.document.toxml("UTF-8")
    sheets = (xml for name, xml in members.items() if "worksheets/" in name)
    if changes and any(re.search(rb"<(?:\w+:)?f[ >]", xml) for xml in sheets):
        members["xl/workbook.xml"] = _computed_on_load(members["xl/workbook.xml"])
    if page.lost_formulas and members.pop("xl/calcChain.xml", b""):  # Excel builds this index anew.
        for name in "[Content_Types].xml", "xl/_rels/workbook.xml.rels":
            members[name] = re.sub(rb"<[^<>]*calcChain[^<>]*/>", b"", members[name])
    return packed(members)


def _computed_on_load(xml: bytes) -> bytes:
    """Without this flag, a spreadsheet would show the totals of the empty draft."""
    xml = re.sub(rb' fullCalcOnLoad="\w+"', b"", xml)
    if re.search(rb"<(?:\w+:)?calcPr\b", xml):
        return re.sub(rb"<(?:\w+:)?calcPr\b", rb'\g<0> fullCalcOnLoad="1"', xml)
    later = rb"<(\w+:|)(?:%b)\b|</(\w+:|)workbook>" % _AFTER_SETTINGS
    return re.sub(later, rb'<\1\2calcPr fullCalcOnLoad="1"/>\g<0>', xml, count=1)


def _all(parent: Document | Element, name: str) -> list[Element]:
    return parent.getElementsByTagNameNS("*", name)


class _Page:
    """The XML of a sheet, with its rows and cells by their numbers."""

    def __init__(self, xml: bytes) -> None:
        self.document = parseString(xml)
        self.lost_formulas = False
        [self._data] = _all(self.document, "sheetData")
        self._rows: dict[int, Element] = {}
        self._cells: dict[int, dict[int, Element]] = {}
        number = 0
        for row in _all(self._data, "row"):
            number, column = int(row.getAttribute("r") or number + 1), 0
            self._rows[number], self._cells[number] = row, {}
            row.setAttribute("r", str(number))
            for cell in _all(row, "c"):
                column = coordinate_to_tuple(name)[1] if (name := cell.getAttribute("r")) else column + 1
                cell.setAttribute("r", cell_name((number, column)))
                self._cells[number][column] = cell
        self._styles = {
            range(int(k.getAttribute("min")), int(k.getAttribute("max")) + 1): k.getAttribute("style")
            for k in _all(self.document, "col")
        }
        self._extents = _all(self.document, "dimension")
        self._width = max((k for cells in self._cells.values() for k in cells), default=1)

    def _new(self, name: str, parent: Element, before: Element | None = None) -> Element:
        element = self.document.createElement(self._data.tagName.replace("sheetData", name))
        parent.insertBefore(element, before)
        return element

    def _at(self, name: str, parent: Element, known: dict[int, Element], key: int) -> Element:
        if key not in known:
            known[key] = self._new(name, parent, known.get(min((k for k in known if k > key), default=0)))
        return known[key]

    def unmerge(self, changes: Values, shown: Mapping[Address, str]) -> dict[Address, Value]:
        """Split the merged cells that change, and tell what each of their cells must then hold."""
        values: dict[Address, Value] = {}
        for group in _all(self.document, "mergeCells"):
            for merge in _all(group, "mergeCell"):
                left, top, right, bottom = (k or 0 for k in range_boundaries(merge.getAttribute("ref")))
                rows, columns = range(top, bottom + 1), range(left, right + 1)
                if any(row in rows and column in columns for row, column in changes):
                    values |= {at: text for at, text in shown.items() if at[0] in rows and at[1] in columns}
                    group.removeChild(merge)
            group.setAttribute("count", str(len(_all(group, "mergeCell"))))
            if group.getAttribute("count") == "0" and group.parentNode:
                group.parentNode.removeChild(group)
        return values

    def put(self, address: Address, value: Value) -> None:
        """A text stays text, even if it looks like a formula. A new cell looks as its row or column does."""
        (number, column), name = address, cell_name(address)
        row, cells = self._at("row", self._data, self._rows, number), self._cells.setdefault(number, {})
        is_new, cell = column not in cells, self._at("c", row, cells, column)
        row.setAttribute("r", str(number))
        cell.setAttribute("r", name)
        if is_new:
            own = (style for columns, style in self._styles.items() if column in columns)
            if style := row.getAttribute("s") or next(own, ""):
                cell.setAttribute("s", style)
            self._width = max(self._width, column)
            for extent in self._extents:
                extent.setAttribute("ref", f"A1:{cell_name((max(self._rows), self._width))}")
        for formula in _all(cell, "f"):
            self.lost_formulas = True
            if ":" in formula.getAttribute("ref"):
                cause = "is to be filled, but has a formula that others share; clear it"
                raise InputError(f"cell {name} {cause}")
        for child in list(cell.childNodes):
            cell.removeChild(child)
        cell.setAttribute("t", "inlineStr" if value and isinstance(value, str) else "n")
        if not isinstance(value, str):
            self._new("v", cell).appendChild(self.document.createTextNode(f"{value:.15g}"))
        elif value:
            self._new("t", self._new("is", cell)).appendChild(self.document.createTextNode(legal(value)))
