"""The one list of a track's stages. The assets, the night and `evertag train` all follow from it."""

from ner_core.stages.dev_sample import dev_sample
from ner_core.stages.dictionary import dictionary
from ner_core.stages.documents import documents
from ner_core.stages.entities import entities
from ner_core.stages.gate import champion
from ner_core.stages.housekeeping import housekeeping_after
from ner_core.stages.labels import labels
from ner_core.stages.links import links, proposals
from ner_core.stages.pages import pages
from ner_core.stages.plan import Plan
from ner_core.stages.pools import pool
from ner_core.stages.recipe_stages import recipe_stages
from ner_core.stages.report import report_after, report_content
from ner_core.stages.review_queue import review_queue
from ner_core.stages.sentences import sentences
from ner_core.stages.tables import graph, tables
from ner_core.stages.track import Track
from ner_core.stages.weak_labels import weak_labels


def plan_of(track: Track) -> Plan:
    """Each stage comes after those that it reads, and after those of earlier phases."""
    learning = recipe_stages(track.config.learning_recipe)
    stages = [
        dictionary,
        labels,
        pages,
        documents,
        sentences,
        pool,
        weak_labels,
        *learning,
        champion,
        dev_sample,
        entities,
        review_queue,
        links,
        proposals,
        tables,
        graph,
        report_content,
        report_after(learning),
    ]
    return Plan(track, [*stages, housekeeping_after(stages)])
