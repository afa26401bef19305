"""The objects in JSON Lines or in one JSON array, whatever the file is called."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ner_core.errors import EvertagError
from ner_core.formats.account import Account
from ner_core.formats.limits import MAX_NESTING
from ner_core.formats.text_files import check_characters, joined

SUFFIXES = {".json", ".jsonl", ".ndjson"}
_PAIR = r'\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{'  # spaCy's [text, {"entities": …}]
_OPENING = re.compile(rf'\s*(\[\s*$|(\[\s*)?(\{{\s*("[^"]*"\s*:|$)|{_PAIR}))')
_ANNOTATOR = re.compile(r'\{"classes": ?\[[^]]*], ?"annotations":')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")

Row = dict[str, Any]


def _whole_number(digits: str) -> int | str:
    return int(digits) if len(digits) < 21 and -(2**63) <= int(digits) < 2**64 else digits  # a long id keeps its digits


# Not orjson, which rounds long ids and refuses the NaN that Python and pandas write for an empty cell.
_DECODER = json.JSONDecoder(strict=False, parse_int=_whole_number, parse_constant=lambda _: None)


def looks_like_json(lines: Iterable[str]) -> bool:
    return bool(_OPENING.match(next(filter(str.strip, lines), "")))


def parse_json(source: str, where: str) -> Any:
    try:
        value = _DECODER.decode(source)
        if source.count("[") + source.count("{") > MAX_NESTING and _is_too_deep(value):
            raise RecursionError
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in source else f"column {error.colno}"
        raise EvertagError(f"{where}, {place}: this is not valid JSON ({error.msg}).") from error
    except RecursionError:
        raise EvertagError(f"{where}: the JSON is nested more than {MAX_NESTING} deep, which is the limit.") from None
    return value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        level = [item for item in chain.from_iterable(inner) if isinstance(item, dict | list)]
    return bool(level)


def read_objects(lines: Iterable[str], account: Account) -> Iterator[tuple[str, Row]]:
    """Each object, with where it stands. JSON Lines stream; an array is read whole."""
    lines = iter(lines)
    name, is_first = str(account.path), True
    account.format = "JSON Lines"
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff").strip()  # files joined end to end keep their byte-order marks
        if not line:
            continue
        if is_first and _opens_one_value(line):
            account.format = "JSON"
            yield from _items(joined(chain([""] * (number - 1), [line], lines), "\n", account.path), account)
            return
        is_first = False
        where = f"{name}, line {number}"
        try:
            row = _row_of(parse_json(line, where), where, "\\u" in line and bool(_SURROGATE_ESCAPE.search(line)))
        except EvertagError as error:
            account.reject(error)
        else:
            yield where, row


def _opens_one_value(line: str) -> bool:
    if line[0] == "[":
        return not re.match(_PAIR, line)
    return line[0] == "{" and (line[-1] in ",[{" or bool(_ANNOTATOR.match(line)))


def _items(source: str, account: Account) -> Iterator[tuple[str, Row]]:
    whole = parse_json(source, str(account.path))
    if isinstance(whole, dict) and whole.keys() == {"classes", "annotations"}:  # spaCy's pairs, from NER Annotator
        whole = [pair for pair in whole["annotations"] or () if pair]
    may_hold_halves = bool(_SURROGATE_ESCAPE.search(source))
    for index, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
        where = f"{account.path}, record {index}"
        try:
            row = _row_of(item, where, may_hold_halves)
        except EvertagError as error:
            account.reject(error)
        else:
            yield where, row


def _row_of(value: Any, where: str, may_hold_halves: bool) -> Row:
    if may_hold_halves:
        check_characters(json.dumps(value, ensure_ascii=False), where)
    if isinstance(value, dict):
        return value
    match value:
        case [str(text), {"entities": spans}]:
            return {"text": text, "spans": spans}
    raise EvertagError(f'{where}: expected an object such as {{"text": "…"}}, and found {str(value)[:40]!r}.')
