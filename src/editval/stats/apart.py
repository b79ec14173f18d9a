"""What keeps two runs from being ranked together, in words, and what is assumed where a run does not say."""

from collections.abc import Iterable, Iterator, Sequence

from editval.model.records import BenchmarkInfo, EditRecord, Manifest, ProtocolInfo
from editval.stats.notes import some
from editval.store.publishing import public_protocol
from editval.support.names import counted, fold


def is_imported(manifest: Manifest) -> bool:
    return all(method.imported for method in manifest.methods)


def differences(first: Manifest, second: Manifest) -> list[str]:
    """Each as "the edit list (a, against b)"."""
    a, b, imported = first.benchmark, second.benchmark, is_imported(first) or is_imported(second)
    found = []
    if a.title and b.title and a.title != b.title:
        found.append(f"the benchmark ({a.title}, against {b.title})")
    elif (a.sha256, a.total_edits) != (b.sha256, b.total_edits) and not (imported and _one_benchmark(a, b)):
        named = [f"{listed.name} with {listed.total_edits} edits and digest {listed.sha256[:8]}" for listed in (a, b)]
        found.append(f"the edit list ({named[0]}, against {named[1]})")
    inputs = dict.fromkeys(name for edit in a.edits for name in (edit.image_id, *edit.more_images) if name in b.photos)
    if not imported and (other := [name for name in inputs if a.photos[name].sha256 != b.photos[name].sha256]):
        found.append(f"the content of {len(other)} of the photos ({some(other)})")
    # A submission shortens the paths in its protocol, and must still stand beside its run.
    protocols = _of_protocols(public_protocol(first.protocol), public_protocol(second.protocol), imported)
    return found + (protocols or list(unlike_extras(first, second, first.protocol.uses + second.protocol.uses)))


def _one_benchmark(a: BenchmarkInfo, b: BenchmarkInfo) -> bool:
    """An import's list may be made of its own rows. It must agree with the other list in the edits that both have."""
    own = {edit.id: (edit.category, edit.instruction) for edit in a.edits}
    agree = {own[edit.id] == (edit.category, edit.instruction) for edit in b.edits if edit.id in own}
    return a.title == b.title and agree == {True}


def unlike_extras(first: Manifest, second: Manifest, uses: Iterable[str]) -> Iterator[str]:
    """Which of the masks, references or captions in `uses` differ, in the edits that both runs have."""

    def content(edit: EditRecord, extra: str, listed: BenchmarkInfo) -> str:
        value: str = getattr(edit, extra)
        return listed.photos[value].sha256 if extra in ("mask", "reference") and value in listed.photos else value

    for extra in dict.fromkeys(uses) if has_extras(first) and has_extras(second) else ():
        a, b = ({e.id: content(e, extra, m.benchmark) for e in m.benchmark.edits} for m in (first, second))
        if unlike := [edit for edit in a if b.get(edit, a[edit]) != a[edit]]:
            yield f"the {extra.replace('_', ' ')} of {counted(len(unlike), 'edit')} ({some(unlike)})"


def has_extras(manifest: Manifest) -> bool:
    return manifest.benchmark.recorded_extras and not is_imported(manifest)


def _of_protocols(p: ProtocolInfo, q: ProtocolInfo, imported: bool) -> list[str]:
    """Only the first difference, which the later ones follow from. Of an import, only the first three are known."""
    facts = zip(*(_facts(protocol, imported) for protocol in (p, q)), strict=True)
    return [f"{what} ({one}, against {other})" for (what, a, one), (_, b, other) in facts if a != b][:1]


def _facts(protocol: ProtocolInfo, imported: bool) -> Sequence[tuple[str, object, object]]:
    """What each is called, what must be equal, and how that is shown."""
    p, model = protocol, fold(protocol.judge.partition(":")[2].rpartition("/")[2])
    scales = [(grade.name, grade.bounds, grade.worst, grade.higher_is_better) for grade in p.grades]
    kept = p.similarity_model and f"by {p.preservation_by or 'the judge itself'} with {p.similarity_model}"
    models = ", ".join(f"{name}@{revision[:8]}" for name, revision in p.models.items())
    return [
        ("the protocol", p.name, p.name),
        ("the judge", model if imported else p.judge, p.judge),
        (
            "the grades or their scales",
            (scales, imported or p.verdicts),
            ", ".join(grade.name for grade in p.grades) or "none",
        ),
        ("the protocol's version", p.version, p.version),
        ("the models or their revisions", p.models, models or "none"),
        ("the judge's settings", p.settings, ", ".join(map("=".join, p.settings.items())) or "none"),
        ("the judge's own weights, wording or code", p.fingerprint, (p.fingerprint or "")[:8] or "none recorded"),
        ("how preservation was measured", kept, kept or "not at all"),
    ][: 3 if imported else None]
