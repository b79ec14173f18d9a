"""A run's rows in the small form that a summary goes over many times."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter

from editval.model.records import Manifest, ScoreRow
from editval.stats import scores
from editval.stats.performance import ByCategory
from editval.stats.scores import CompactRow
from editval.support.redact import redact_text


class CompactRun:
    """The rows by method and category. Edits are numbered, and so are photos, by their content."""

    def __init__(self, manifest: Manifest, rows: Iterable[ScoreRow]) -> None:
        self.edits: dict[str, int] = {}
        self.photo_of: list[int] = []
        self._snapshots: dict[str, Counter[str]] = defaultdict(Counter)
        given: dict[str, dict[str, list[CompactRow]]] = defaultdict(lambda: defaultdict(list))
        clusters, fields = scores.photo_clusters(manifest), attrgetter(*CompactRow._fields[1:])
        photos: dict[str, int] = {}
        for row in rows:
            edit = self.edits.get(row.id)
            if edit is None:
                edit = self.edits[row.id] = len(self.edits)
                self.photo_of.append(photos.setdefault(clusters.get(row.image_id, row.image_id), len(photos)))
            given[row.method][row.category].append(CompactRow(edit, *fields(row)))
            if row.asked and row.asked.get("snapshot"):
                self._snapshots[row.method][row.asked["snapshot"]] += 1
        self.methods: dict[str, ByCategory] = {**{method.name: {} for method in manifest.methods}, **given}

    def categories_with(self, metric: str) -> set[str]:
        cells = (cell for own in self.methods.values() for cell in own.items())
        return {category for category, rows in cells if any(metric in row.metrics for row in rows)}

    def snapshots(self, method: str) -> dict[str, int]:
        """A row has "a + b" where its two replies differ. A server may name its model by a path, which is private."""
        counts: Counter[str] = Counter()
        for names, rows in self._snapshots[method].items():
            counts.update(dict.fromkeys(map(redact_text, names.split(" + ")), rows))
        return dict(sorted(counts.items()))
