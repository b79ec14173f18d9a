"""What keeps two runs from being ranked together, in words."""

from collections.abc import Iterator

from editval.model.records import BenchmarkInfo, Manifest, ProtocolInfo
from editval.stats.notes import some
from editval.store.publishing import public_protocol


def differences(first: Manifest, second: Manifest) -> list[str]:
    """Each as "the edit list (a, against b)"."""
    found = list(_of_lists(first.benchmark, second.benchmark))
    # A submission shortens the paths in its protocol, and must still stand beside its run.
    if first.protocol != second.protocol:
        found += _of_protocols(public_protocol(first.protocol), public_protocol(second.protocol))
    return found


def _of_lists(a: BenchmarkInfo, b: BenchmarkInfo) -> Iterator[str]:
    if (a.sha256, a.total_edits) != (b.sha256, b.total_edits):
        named = [f"{listed.name} with {listed.total_edits} edits and digest {listed.sha256[:8]}" for listed in (a, b)]
        yield f"the edit list ({named[0]}, against {named[1]})"
    if other := [i for i, photo in a.photos.items() if i in b.photos and b.photos[i].sha256 != photo.sha256]:
        yield f"the content of {len(other)} of the photos ({some(other)})"


def _of_protocols(p: ProtocolInfo, q: ProtocolInfo) -> Iterator[str]:
    """Only the first difference, which the later ones follow from. `unvalidated_types` changes no verdict."""
    if p.name != q.name:
        yield f"the protocol ({p.name}, against {q.name})"
    elif p.version != q.version:
        yield f"the protocol's version ({p.name} {p.version}, against {q.version})"
    elif p.judge != q.judge:
        yield f"the judge ({p.judge}, against {q.judge})"
    elif p.models != q.models:
        changed = sorted({name for name, _ in p.models.items() ^ q.models.items()})
        yield f"the models or their revisions ({', '.join(changed)})"
    elif p.fingerprint != q.fingerprint:
        digests = [f"digest {info.fingerprint[:8]}" if info.fingerprint else "none recorded" for info in (p, q)]
        yield f"the judge's own weights, wording or code ({digests[0]}, against {digests[1]})"
    elif p.grades != q.grades:
        names = [", ".join(grade.name for grade in info.grades) or "none" for info in (p, q)]
        yield f"the grades or their scales ({names[0]}, against {names[1]})"
    elif (p.preservation_by, p.similarity_model) != (q.preservation_by, q.similarity_model):
        yield f"how preservation was measured ({_preservation(p)}, against {_preservation(q)})"


def _preservation(protocol: ProtocolInfo) -> str:
    if protocol.similarity_model is None:
        return "not at all"
    return f"by {protocol.preservation_by or 'the judge itself'} with {protocol.similarity_model}"
