"""The text of a saved web page whose layout is unknown."""

from ner_core.formats.input_file import InputFile
from ner_core.formats.markup import lines_of, parse, select
from ner_core.formats.text_files import joined


def title_and_text(file: InputFile) -> tuple[str, str]:
    """The first heading or the page's title, and the visible text without menus and footers."""
    root = parse(joined(file.lines, "\n", file.path))
    titled = [(element, " ".join(lines_of(element))) for name in ("h1", "title") for element in select(root, name)]
    heading, title = next((pair for pair in titled if pair[1]), (None, ""))
    dropped = {heading, *select(root, "head", "nav", "aside", "footer", "body > header")}
    return title, "\n".join(lines_of(root, dropped))
