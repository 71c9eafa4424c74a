"""The number formats of a worksheet, which its reader drops: `0042`, `1.10` and `50%`.

A format only adds zeros, a percent sign and the marks within a code. It never rounds, and its
currency and thousands separators are left out, so that a score or a cost is still a number.
"""

import posixpath
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple
from xml.parsers.expat import ParserCreate
from zipfile import ZipFile

from calibrant.files import limits

_BUILT_IN = {"2": "0.00", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_BUILT_IN |= dict.fromkeys(("7", "8", "39", "40", "43", "44"), "#,##0.00")
_DECORATION = re.compile(r'\[[^\[\]]*\]|"[^"]*"|[\\_*].|[$€£¥ ()]')
_DECIMAL = re.compile(r"[#,]*+(?P<whole>0[0,]*+)?(?:\.(?P<places>0*+)#*+)?(?P<percent>%)?")
_CODE = re.compile(r"0++(?:[- ]0++)++")
_CELL = re.compile(r"([A-Z]{1,3})[0-9]+")
_LONGEST_FORMAT = 255


class NumberFormat(NamedTuple):
    digits: str
    """The least that stands before the decimal point, such as `0` or `00000-0000`."""
    places: int = 0
    is_percent: bool = False

    def show(self, number: Decimal) -> str:
        whole, _, fraction = f"{abs(number).scaleb(2 * self.is_percent):f}".partition(".")
        fraction = fraction.rstrip("0").ljust(self.places, "0")
        filled = list(whole.zfill(self.digits.count("0")))
        last = [filled.pop() if mark == "0" else mark for mark in reversed(self.digits)]
        shown = "-" * (number < 0) + "".join([*filled, *reversed(last)])
        return shown + (f".{fraction}" if fraction else "") + "%" * self.is_percent


SheetFormats = dict[int, dict[int, NumberFormat]]
"""By row, from 1, and then by column, from 0."""


def read_formats(archive: ZipFile, sheet_name: str) -> SheetFormats:
    formats: SheetFormats = {}
    styles = _styles(archive)
    part = _part_of(archive, sheet_name) if styles else ""
    row = column = 0
    for name, attributes in _elements(archive, part):
        if name == "row":
            row, column = int(attributes.get("r", row + 1)), 0
        elif name == "c":
            place = _CELL.fullmatch(attributes.get("r", ""))
            column = column_number(place[1]) if place else column + 1
            if style := styles.get(attributes.get("s", "0")):
                formats.setdefault(row, {})[column - 1] = style
    return formats


def column_number(letters: str) -> int:
    """A is 1."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _number_format(code: str) -> NumberFormat | None:
    """None for one that adds nothing, or that is not a plain number's."""
    positive = code[:_LONGEST_FORMAT].partition(";")[0]
    if _CODE.fullmatch(digits := re.sub(r'[\\"]', "", positive)):
        return NumberFormat(digits)
    if not (found := _DECIMAL.fullmatch(_DECORATION.sub("", positive))):
        return None
    whole = (found["whole"] or "0").replace(",", "")
    format = NumberFormat(whole, len(found["places"] or ""), bool(found["percent"]))
    return None if format == NumberFormat("0") else format


def _styles(archive: ZipFile) -> dict[str, NumberFormat]:
    """By the number under which cells name them."""
    codes, styles, section, count = dict(_BUILT_IN), {}, "", 0
    for name, attributes in _elements(archive, "xl/styles.xml"):
        if name in ("numFmts", "cellStyleXfs", "cellXfs", "dxfs"):
            section = name
        elif (section, name) == ("numFmts", "numFmt"):
            codes[attributes.get("numFmtId", "")] = attributes.get("formatCode", "")
        elif (section, name) == ("cellXfs", "xf"):
            if format := _number_format(codes.get(attributes.get("numFmtId", ""), "")):
                styles[str(count)] = format
            count += 1
    return styles


def _part_of(archive: ZipFile, sheet_name: str) -> str:
    sheets = {
        attributes.get("id")
        for name, attributes in _elements(archive, "xl/workbook.xml")
        if name == "sheet" and attributes.get("name") == sheet_name
    }
    for _, attributes in _elements(archive, "xl/_rels/workbook.xml.rels"):
        if attributes.get("Id", "") in sheets:
            return posixpath.join("/xl", attributes.get("Target", "")).lstrip("/")
    return ""


def _elements(archive: ZipFile, part: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Each start tag of a part, if it is there, with no prefix to its names."""
    if part not in archive.namelist():
        return
    started: list[tuple[str, dict[str, str]]] = []
    parser = ParserCreate()
    parser.StartElementHandler = lambda name, attributes: started.append((name, attributes))
    with archive.open(part) as content:
        while block := content.read(limits.MEGABYTE):
            parser.Parse(block)
            for name, attributes in started:
                yield _bare(name), {_bare(key): value for key, value in attributes.items()}
            started.clear()


def _bare(name: str) -> str:
    return name.rpartition(":")[2]
