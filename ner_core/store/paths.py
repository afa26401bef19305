"""Where a track's files are. No other module joins names onto the data folder."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TrackPaths:
    data: Path  # shared by all tracks of a project
    track: str

    @property
    def root(self) -> Path:
        return self.data / self.track

    @property
    def pace(self) -> Path:
        """Shared, so that tracks which crawl one host keep one pace."""
        return self.data / ".pace"

    def pages(self, domain: str) -> Path:
        return self.root / "pages" / domain

    def documents(self, domain: str) -> Path:
        return self.root / "documents" / domain

    def sentences(self, domain: str) -> Path:
        return self.root / "sentences" / domain

    def pool(self, domain: str) -> Path:
        return self.root / "pool" / domain

    @property
    def all_entities(self) -> Path:
        return self.root / "entities"

    def entities(self, domain: str) -> Path:
        return self.all_entities / domain

    def review_queue(self, domain: str) -> Path:
        return self.review / domain

    @property
    def review(self) -> Path:
        return self.root / "review"

    @property
    def results(self) -> Path:
        return self.root / "results"

    def links(self, domain: str) -> Path:
        return self.root / "links" / domain

    def proposals(self, domain: str) -> Path:
        return self.root / "proposals" / domain

    def pieces(self, stage: str) -> Path:
        """What a stage keeps of each shard, to put its whole files together from."""
        return self.root / ".pieces" / stage

    @property
    def report_content(self) -> Path:
        return self.root / ".pieces" / "report.json"

    @property
    def graph(self) -> Path:
        return self.results / "graph"

    def mentions(self, domain: str) -> Path:
        return self.results / "mentions" / domain

    def result_table(self, name: str) -> Path:
        """The Parquet file. Its CSV twin is beside it."""
        return self.results / f"{name}.parquet"

    @property
    def report(self) -> Path:
        return self.results / "report.html"

    @property
    def labels(self) -> Path:
        return self.root / "labels"

    @property
    def weak_labels(self) -> Path:
        return self.root / "weak_labels"

    @property
    def dictionary(self) -> Path:
        return self.root / "dictionary"

    def lncrc(self, address_key: str) -> Path:
        return self.root / "lncrc" / address_key

    @property
    def learning(self) -> Path:
        return self.root / "learning"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def champion(self) -> Path:
        return self.root / "champion"

    @property
    def word_caches(self) -> Path:
        return self.root / ".words"

    def word_cache(self, segmenter_key: str) -> Path:
        return self.word_caches / f"{segmenter_key}.sqlite"

    @property
    def ledger(self) -> Path:
        return self.root / ".ledger"

    @property
    def unfinished_night(self) -> Path:
        """There while a night runs, so the next one can tell that it was killed."""
        return self.ledger / "night"

    def retired(self, table: Path) -> Path:
        """Where a table goes when its domain has left the config."""
        return self.root / "retired" / table.relative_to(self.root)

    def lock(self, name: str, domain: str = "") -> Path:
        return self.root / ".locks" / name / f"{domain}.lock"
