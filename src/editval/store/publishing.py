"""A run's records without what belongs to the machine that made them."""

from editval.model.records import BenchmarkInfo, Manifest, MethodInfo, MetricInfo, ProtocolInfo, ScoreRow
from editval.support.errors import InputError
from editval.support.redact import public_generation, redact, redact_text


def public_manifest(manifest: Manifest, methods: list[MethodInfo]) -> Manifest:
    """With `methods` in place of its own."""
    return manifest.model_copy(
        update={
            "benchmark": _public_benchmark(manifest.benchmark),
            "protocol": public_protocol(manifest.protocol),
            "methods": [
                method.model_copy(update={"path": None, "unmatched": [], **_public_making(method)})
                for method in methods
            ],
            "metrics": [public_metric(metric) for metric in manifest.metrics],
        }
    )


def _public_making(method: MethodInfo) -> dict[str, object]:
    variants = {name: redact(settings) for name, settings in method.variants.items()}
    return {"generation": public_generation(method.generation), "variants": variants}


def _public_benchmark(benchmark: BenchmarkInfo) -> BenchmarkInfo:
    """The edits' ids stay as they are, since the list's digest is made of them."""
    for name in (
        name for edit in benchmark.edits if not edit.edit.is_nested for name in (edit.id, *edit.edit.pictures)
    ):
        if ("/" in name or "\\" in name) and redact_text(name) != name:
            raise InputError(
                f"the id {name!r} holds a local path or an address, which a submission would publish; "
                "give the table's rows plain ids and score again"
            )
    photos = {image_id: photo.model_copy(update={"path": None}) for image_id, photo in benchmark.photos.items()}
    edits = [edit.model_copy(update={"columns": redact(edit.columns)}) for edit in benchmark.edits]
    return benchmark.model_copy(update={"edits": edits, "photos": photos, "name": redact_text(benchmark.name)})


def public_protocol(protocol: ProtocolInfo) -> ProtocolInfo:
    """A judge or a model may be named by a path."""
    return protocol.model_copy(
        update={
            "name": redact_text(protocol.name),
            "judge": redact_text(protocol.judge),
            "models": {redact_text(name): redact_text(revision) for name, revision in protocol.models.items()},
            "grades": [public_metric(grade) for grade in protocol.grades],
        }
    )


def public_metric(metric: MetricInfo) -> MetricInfo:
    words = {"title": metric.title, "checkpoint": metric.checkpoint, "compared_with": metric.compared_with}
    return metric.model_copy(update=redact(words))


def public_row(row: ScoreRow, method: str) -> ScoreRow:
    private: dict[str, object] = {
        "method": method,
        "file": None,
        "source_file": None,
        "columns": {},
        "boxes": [],
        "evidence": {},
    }
    # Two snapshots stand as "a + b", which would be taken for one path with spaces in it.
    asked = {name: " + ".join(map(redact_text, text.split(" + "))) for name, text in row.asked.items()}
    return row.model_copy(update={"reason": redact_text(row.reason), "asked": asked, **private})
