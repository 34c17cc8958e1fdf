"""Change some cells inside an xlsx file, and leave all else in it as it is."""

import io
import re
import zipfile
from collections.abc import Mapping
from xml.dom import minidom

from openpyxl.utils import coordinate_to_tuple, range_boundaries

from conacq.errors import InputError
from conacq.files.spelling import printable, tidy
from conacq.files.workbooks import Address, cell_name, sheet_parts

Value = str | float

_AFTER_SETTINGS = (
    rb"oleSize|customWorkbookViews|pivotCaches|smartTagPr|smartTagTypes|webPublishing|fileRecoveryPr"
    rb"|webPublishObjects|extLst"
)


def legal(text: str) -> str:
    """The text without the characters that XML forbids."""
    return "\n".join(map(printable, text.split("\n"))).replace("\ufffe", "").replace("\uffff", "")


def packed(members: Mapping[str, bytes]) -> bytes:
    """A zip file without times, so that the same content always gives the same file."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def with_cells(
    data: bytes, sheet: str, changes: Mapping[Address, Value], shown: Mapping[Address, str]
) -> bytes:
    """A workbook with other values in some cells. A merged cell that changes is split, as it is `shown`.

    openpyxl would drop drop-downs, drawings and the values of formulas. ElementTree would rename the
    prefixes of namespaces, which Excel then refuses.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        part = next(path for name, path in sheet_parts(archive).items() if tidy(name) == sheet)
    page = _Page(members[part])
    for address, value in (page.unmerge(changes, shown) | dict(changes)).items():
        page.put(address, value)
    members[part] = page.document.toxml("UTF-8")
    if changes and any(
        re.search(rb"<(?:\w+:)?f[ >]", members[name]) for name in members if "worksheets/" in name
    ):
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


class _Page:
    """The XML of a sheet, with its rows and cells by their numbers."""

    def __init__(self, xml: bytes) -> None:
        self.document = minidom.parseString(xml)
        self.lost_formulas = False
        [self._data] = self.document.getElementsByTagNameNS("*", "sheetData")
        self._rows: dict[int, minidom.Element] = {}
        self._cells: dict[int, dict[int, minidom.Element]] = {}
        number = 0
        for row in self._data.getElementsByTagNameNS("*", "row"):
            number, column = int(row.getAttribute("r") or number + 1), 0
            self._rows[number], self._cells[number] = row, {}
            row.setAttribute("r", str(number))
            for cell in row.getElementsByTagNameNS("*", "c"):
                column = (
                    coordinate_to_tuple(cell.getAttribute("r"))[1] if cell.hasAttribute("r") else column + 1
                )
                cell.setAttribute("r", cell_name((number, column)))
                self._cells[number][column] = cell
        self._styles = {
            range(int(each.getAttribute("min")), int(each.getAttribute("max")) + 1): each.getAttribute(
                "style"
            )
            for each in self.document.getElementsByTagNameNS("*", "col")
        }
        self._extents = self.document.getElementsByTagNameNS("*", "dimension")
        self._width = max((k for cells in self._cells.values() for k in cells), default=1)

    def _new(
        self, name: str, parent: minidom.Element, before: minidom.Element | None = None
    ) -> minidom.Element:
        element = self.document.createElement(self._data.tagName.replace("sheetData", name))
        parent.insertBefore(element, before)
        return element

    def _at(
        self, name: str, parent: minidom.Element, known: dict[int, minidom.Element], key: int
    ) -> minidom.Element:
        if key not in known:
            known[key] = self._new(name, parent, known.get(min((k for k in known if k > key), default=0)))
        return known[key]

    def unmerge(self, changes: Mapping[Address, Value], shown: Mapping[Address, str]) -> dict[Address, Value]:
        """Split the merged cells that change, and tell what each of their cells must then hold."""
        values: dict[Address, Value] = {}
        for group in self.document.getElementsByTagNameNS("*", "mergeCells"):
            for merge in group.getElementsByTagNameNS("*", "mergeCell"):
                left, top, right, bottom = (k or 0 for k in range_boundaries(merge.getAttribute("ref")))
                if any(top <= row <= bottom and left <= column <= right for row, column in changes):
                    values |= {
                        at: text
                        for at, text in shown.items()
                        if top <= at[0] <= bottom and left <= at[1] <= right
                    }
                    group.removeChild(merge)
            group.setAttribute("count", str(len(group.getElementsByTagNameNS("*", "mergeCell"))))
            if group.getAttribute("count") == "0" and group.parentNode:
                group.parentNode.removeChild(group)
        return values

    def put(self, address: Address, value: Value) -> None:
        """A text stays text, even if it looks like a formula. A new cell looks as its row or column does."""
        row = self._at("row", self._data, self._rows, address[0])
        cells = self._cells.setdefault(address[0], {})
        row.setAttribute("r", str(address[0]))
        style = row.getAttribute("s") or next((s for own, s in self._styles.items() if address[1] in own), "")
        is_new, cell = address[1] not in cells, self._at("c", row, cells, address[1])
        cell.setAttribute("r", cell_name(address))
        if is_new and style:
            cell.setAttribute("s", style)
        for formula in cell.getElementsByTagNameNS("*", "f"):
            self.lost_formulas = True
            if ":" in formula.getAttribute("ref"):
                raise InputError(
                    f"cell {cell_name(address)} is to be filled, but has a formula that others "
                    "share; clear it"
                )
        for child in list(cell.childNodes):
            cell.removeChild(child)
        cell.setAttribute("t", "inlineStr" if value and isinstance(value, str) else "n")
        if value != "":
            inner = self._new("t", self._new("is", cell)) if isinstance(value, str) else self._new("v", cell)
            inner.appendChild(
                self.document.createTextNode(legal(value) if isinstance(value, str) else f"{value:.15g}")
            )
        self._width = max(self._width, address[1])
        for extent in self._extents if is_new else []:
            extent.setAttribute("ref", f"A1:{cell_name((max(self._rows), self._width))}")
