"""Runs pyltp under another interpreter: `python ltp_worker.py cws.model`. It may import nothing of evertag's.

Each line of standard input is a JSON list of texts, answered by a line with a list of words for each.
"""

import json
import os
import sys


def main(model: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # LTP prints its complaints among the answers otherwise
    from pyltp import Segmentor

    segmentor = Segmentor(model)
    if not segmentor.segment("文物"):  # without a model, LTP returns no words and no error
        sys.exit("LTP could not load the file as a segmentation model")
    for line in sys.stdin:
        print(json.dumps([list(segmentor.segment(text)) for text in json.loads(line)]), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
