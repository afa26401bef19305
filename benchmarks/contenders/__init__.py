"""The systems that benchmarks/peers.py compares. Each module has `load` and, if it is trained here, `train`."""

from collections.abc import Callable, Sequence

from ner_core import Record

Tag = Callable[[Sequence[str]], list[Record]]
