"""Writing the wheel."""

import base64
import csv
import hashlib
import io
import keyword
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ner_core import EvertagError, Tagger
from ner_core.store.files import whole_file
from ner_core.tagging.tagger import TRANSFORMER, has_transformer
from pipelines.wheel.card import card_of
from pipelines.wheel.code import own_requirements, requirements, tagging_code

_CORE = "_core"
_ENTRY = '''"""An evertag model: `load().tag(texts)`. README.md beside this file describes it."""

from pathlib import Path

from {core} import EvertagError, Record, Span, Tagger

__all__ = ["EvertagError", "Record", "Span", "Tagger", "load"]


def load(threads: int | None = None{careful_parameter}) -> Tagger:
    return Tagger.load(Path(__file__).with_name("model"), threads{careful_argument})
'''
_WHEEL = "Wheel-Version: 1.0\nGenerator: evertag\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_UNDATED = (1980, 1, 1, 0, 0, 0)  # so that one model always gives the same wheel


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or keyword.iskeyword(name):
        raise EvertagError(f"'{name}' cannot name a package. Use small letters, digits and _, as in relic_tagger.")
    libraries = {library.replace("-", "_") for library, _ in own_requirements()}
    if name in {*sys.stdlib_module_names, *libraries, "evertag", "ner_core", "assets", "pipelines"}:
        raise EvertagError(f"'{name}' is the name of a package that Python or evertag needs. Choose another.")


def _package_files(model: Path, name: str, careful: bool) -> Iterator[tuple[str, bytes]]:
    parts = {"careful_parameter": ", careful: bool = False" * careful, "careful_argument": ", careful" * careful}
    yield "__init__.py", _ENTRY.format(core=f"{name}.{_CORE}", **parts).encode()
    yield "py.typed", b""
    for file, source in sorted(tagging_code(f"{name}.{_CORE}").items()):
        yield f"{_CORE}/{file}", source.encode()
    for path in sorted(model.rglob("[!.]*")):
        if path.is_file() and (careful or not path.is_relative_to(model / TRANSFORMER)):
            yield f"model/{path.relative_to(model).as_posix()}", path.read_bytes()


def _write_archive(wheel: Path, files: Iterable[tuple[str, bytes]], record_name: str) -> None:
    def add(name: str, content: bytes) -> None:
        member = zipfile.ZipInfo(name, _UNDATED)
        member.external_attr = 0o100644 << 16
        archive.writestr(member, content, zipfile.ZIP_DEFLATED, compresslevel=1)  # weights hardly shrink

    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    with whole_file(wheel) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in files:
            add(name, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            rows.writerow([name, f"sha256={digest}", len(content)])
        rows.writerow([record_name, "", ""])
        add(record_name, record.getvalue().encode())


def build_wheel(model: Path, name: str, out: Path, release: str, careful: bool) -> Path:
    """Returns the wheel's path. With `careful`, it holds the model's transformer."""
    _check_name(name)
    if not re.fullmatch(r"(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*))*", release):
        raise EvertagError(f"'{release}' is not a release number such as 1.2.")
    tagger = Tagger.load(model := model.resolve(), 1, careful)
    if careful and not has_transformer(model):
        raise EvertagError(
            f"The model {tagger.version} has no transformer to read carefully with. Leave out --careful."
        )
    if out.resolve().is_relative_to(model):
        raise EvertagError(f"{out} is in the model's own folder. Name another.")

    version, card = f"{release}+m{tagger.version}", card_of(tagger, name)
    headers = [
        "Metadata-Version: 2.1",
        f"Name: {name}",
        f"Version: {version}",
        "Summary: A named-entity tagger that evertag trained",
        "Requires-Python: >=3.14",
        *(f"Requires-Dist: {line}" for line in requirements(tagger)),
        "Description-Content-Type: text/markdown",
    ]
    info, wheel = f"{name}-{version}.dist-info", out / f"{name}-{version}-py3-none-any.whl"

    def files() -> Iterator[tuple[str, bytes]]:
        yield from ((f"{name}/{file}", content) for file, content in _package_files(model, name, careful))
        yield f"{name}/README.md", card.encode()
        yield f"{info}/METADATA", "\n".join([*headers, "", card]).encode()
        yield f"{info}/WHEEL", _WHEEL.encode()

    _write_archive(wheel, files(), f"{info}/RECORD")
    return wheel
