"""The one size that each edit is shown at, and what can still tell a method to a rater."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from editval.study.design.pictures import OutputFile, Size, common_size, needs_borders, scale_of
from editval.study.folder import Item
from editval.support.names import counted

#: A picture that is enlarged by more than this looks blurred beside the others.
_NOTICEABLE_SCALE = 1.2


def sizes_by_edit(
    items: Sequence[Item], files: Mapping[str, OutputFile], sources: Mapping[str, Size]
) -> dict[str, Size]:
    """`files` are by blinded name, and `sources` by image id."""
    sides, by_edit = defaultdict(list), defaultdict(list)
    for item in items:
        by_edit[item.edit_id].append(item)
        if not item.missing:
            sides[item.method].append(max(files[item.id].size))
    usual_side = {method: median(own) for method, own in sides.items()}
    return {
        edit_id: common_size(
            sizes,
            sources[own[0].image_id],
            [usual_side[item.method] for item in own if item.missing and item.method in usual_side],
        )
        for edit_id, own in by_edit.items()
        if (sizes := [files[item.id].size for item in own if not item.missing])
    }


def what_shows(shown: Sequence[Item], files: Mapping[str, OutputFile], sizes: Mapping[str, Size]) -> Iterator[str]:
    """A warning for each difference between the methods that could not be hidden, and for what hiding one cost."""
    wordings = Counter(edit_id for edit_id, _ in {(item.edit_id, item.prompt) for item in shown})
    if reworded := sum(count > 1 for count in wordings.values()):
        yield (
            f"the methods were given different wordings of {counted(reworded, 'edit')}. Raters see the wording that "
            "each method was given, so it cannot be hidden, and may tell the methods apart"
        )
    if bordered := [item for item in shown if needs_borders(files[item.id], sizes[item.edit_id])]:
        yield (
            f"a different shape cannot be hidden in {_listed(bordered)}. They are shown at the same size as the "
            "others, with borders that may tell the method"
        )
    scales = [(item, scale_of(files[item.id], sizes[item.edit_id])) for item in shown]
    if enlarged := [item for item, scale in scales if scale > _NOTICEABLE_SCALE]:
        yield f"a low resolution cannot be hidden in {_listed(enlarged)}. They are enlarged, and may look blurred"
    if reduced := [item for item, scale in scales if scale < 1 / _NOTICEABLE_SCALE]:
        yield (f"all pictures of an edit are shown at one size, so raters miss the finest detail in {_listed(reduced)}")


def _listed(items: Sequence[Item]) -> str:
    counts = Counter(item.method for item in items)
    return ", ".join(f"{counted(count, 'picture')} of {method}" for method, count in counts.most_common())
