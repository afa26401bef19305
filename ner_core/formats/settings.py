"""Settings that say how users' files are read."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ner_core.errors import EvertagError
from ner_core.formats.text_files import check_encoding


def _known(name: str | None) -> str | None:
    try:
        return name and check_encoding(name)
    except EvertagError as error:
        raise ValueError(str(error)) from error


Encoding = Annotated[
    str | None,
    AfterValidator(_known),
    Field(description="The encoding of the text files, such as big5 or cp1258. By default it is recognised."),
]
