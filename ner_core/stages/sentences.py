"""`sentences`: every sentence of a domain."""

import pyarrow as pa

from ner_core.corpus.domain_tables import SENTENCES
from ner_core.corpus.pool import filter_reason
from ner_core.corpus.records import Lang
from ner_core.corpus.splitting import sentence_bounds
from ner_core.corpus.units import text_keys
from ner_core.stages.result import TableResult
from ner_core.stages.stage import Work, stage
from ner_core.store.shards import ID


class SentencesResult(TableResult):
    sentences: int
    documents_split: int


def _split(documents: pa.Table, lang: Lang) -> pa.Table:
    owners, parts, starts, texts = [], [], [], []
    for row, document in enumerate(documents.select(["title", "text"]).to_pylist()):
        title, text = document["title"].strip(), document["text"]
        # A title that the text opens with would count each of its mentions twice.
        for part in ("text",) if text.lstrip().partition("\n")[0].strip() == title else ("title", "text"):
            for start, end in sentence_bounds(document[part], lang):
                owners.append(row)
                parts.append(part)
                starts.append(start)
                texts.append(document[part][start:end])
    of_documents = documents.select([ID, "url", "published"]).take(pa.array(owners, pa.int64()))
    columns = {name: of_documents[name] for name in of_documents.column_names}
    columns |= {"part": parts, "start": starts, "text": texts, "key": text_keys(texts, lang)}
    return pa.table(columns | {"filtered": [filter_reason(text, lang) for text in texts]}, schema=SENTENCES)


@stage("gather", code=2, needs=["documents"], partitions="domain", settings=lambda track: track.lang, in_place=True)
def sentences(work: Work) -> SentencesResult:
    """Every sentence of the domain's titles and texts. All of them get tagged."""
    documents, table, *_ = work.track.tables(work.domain)
    changes = table.follow(
        documents,
        work.way,
        lambda groups: (_split(documents.rows_of(ids), work.track.lang) for ids in groups),
        work.progress,
    )
    count = table.row_count()
    return SentencesResult(
        version=table.version(),
        summary=f"{count:,} sentences; {len(changes.changed):,} documents split",
        path=table.folder,
        preview=table.first_rows([ID, "part", "start", "text"]),
        sentences=count,
        documents_split=len(changes.changed),
    )
