import json

import openpyxl
import pytest


@pytest.fixture
def save(tmp_path):
    """Write text, bytes, rows of a workbook (.xlsx) or JSON objects (a line each) under a name."""

    def write(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list) and path.suffix == ".xlsx":
            book = openpyxl.Workbook()
            for row in content:
                book.active.append(row)
            book.save(path)
            return path
        if isinstance(content, list):
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write
