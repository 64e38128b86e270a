"""Writing tables as CSV in which no label can act as a spreadsheet formula."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

# A label that already has apostrophes before such a start gets one more, so it can be read back.
_FORMULA = re.compile(r"'*(?!-\d+(\.\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r])")


def to_csv_bytes(table: pd.DataFrame, rewrite: Callable[[str], str] = str) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs if there is anything but ASCII.

    Truth values are TRUE and FALSE, which R, pandas and Excel all read as such.

    rewrite: is applied to each text.
    """

    def written(value: Any) -> Any:
        if pd.api.types.is_bool(value):
            return "TRUE" if value else "FALSE"
        return _escaped(rewrite(value)) if isinstance(value, str) else value

    def cells(column: pd.Series) -> list[Any]:
        """Each distinct value is put into words once, as long tables have few of them."""
        if column.dtype == object:  # may mix True with 1, which count as one value
            return list(map(written, column.where(column.notna(), "")))
        codes, values = pd.factorize(column)
        if column.dtype == "float64":
            texts = list(map(repr, values.tolist()))
        elif column.dtype.kind in "Ob":
            texts = list(map(written, values))
        else:
            texts = values.astype(str).tolist()
        return np.array([*texts, ""], object)[codes].tolist()

    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(written, table.columns))
    writer.writerows(zip(*(cells(column) for _, column in table.items()), strict=True))
    content = stream.getvalue()
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def unescaped(cell: str) -> str:
    """The label that `to_csv_bytes` wrote as this cell."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _escaped(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
