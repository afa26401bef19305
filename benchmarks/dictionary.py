"""Build and load a dictionary of LNCRC's size, from an exported file of made-up names."""

import csv
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import arguments
from benchmarks.tables import table
from benchmarks.usage import peak_megabytes
from ner_core.corpus.dictionary import Dictionary
from ner_core.formats.catalogue import read_entries


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=3_500_000)
    options = parser.parse_args()
    with (options.data / "relics/catalogue.csv").open(encoding="utf-8") as file:
        header, *real = csv.reader(file)
    dice, characters = random.Random(0), [chr(code) for code in range(0x4E00, 0x5E00)]
    with TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "export.csv").open("w", encoding="utf-8", newline="") as file:
            # Random first characters make every name and nearly every prefix distinct: the hardest case.
            rows = (["".join(dice.choices(characters, k=3)) + r[0], *r[1:]] for r in dice.choices(real, k=options.rows))
            csv.writer(file).writerow(header)
            csv.writer(file).writerows(rows)
        start = time.process_time()
        Dictionary.build(read_entries(folder / "export.csv", "zh"), "zh").save(folder)
        built = time.process_time()
        dictionary = Dictionary.load(folder)
        dictionary.find(["商代兽面纹铜罍现藏上海博物馆。"])
        loaded = time.process_time()
    peak = peak_megabytes() / 1024
    row = f"{len(dictionary):,}", f"{built - start:.0f} s", f"{peak:.1f} GB", f"{1000 * (loaded - built):.0f} ms"
    table("Dictionary", ["entries", "read, build and save", "peak memory", "load and first match"], [row])


if __name__ == "__main__":
    main()
