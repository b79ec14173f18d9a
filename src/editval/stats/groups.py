"""Who of a run's methods is ranked with whom, and by which mean."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from editval.model.records import Average, Manifest
from editval.model.summary import AVERAGE, OVERALL, SHARED, Group
from editval.stats.averages import averages_of
from editval.stats.measures import measure_name
from editval.stats.ranking import left_out, shared_edits
from editval.stats.sheet import Sheet
from editval.support.names import counted

#: Outputs that most methods lack count as failures up to this share of the edits. More were probably never asked for.
_MOST_FAILED = 0.2


class Field:
    """The methods of a manifest under one measure. They are the sheet's first lines."""

    def __init__(self, manifest: Manifest, sheet: Sheet, measure: str) -> None:
        self._sheet, self._kind = sheet, sheet.measures[measure].kind
        values, states, self._categories = sheet.read(measure)
        self._judged = sheet.read(measure_name(manifest)).categories
        has = ~np.isnan(values)
        self._possible = set(sheet.ids[(has | (sheet.rows > sheet.counts["unsupported"])).any(axis=0)])
        self._have = {method.name: set(sheet.ids[own]) for method, own in zip(manifest.methods, has, strict=False)}
        # `editval edit` plans the edits that it gives an editor, so every output that is missing there has failed.
        self._made = {
            method.name: set(sheet.ids[has[line] & (sheet.with_file[line] | bool(method.generation))])
            for line, method in enumerate(manifest.methods)
            if has[line].any() and not method.control and all(own[line] != "incomplete" for own in states.values())
        }

    def groups(self, selections: Mapping[str, Collection[str]]) -> list[tuple[Group, list[str], list[str]]]:
        """Each with the methods that are ranked in it, and the controls and incomplete methods beside them."""
        found = shared_edits({name: self._have[name] for name in self._made}, self._made) or [([], set())]
        home = {
            name: max(found, key=lambda group: len(group[1] & own))[0]
            for name, own in self._have.items()
            if name not in self._made
        }
        groups = []
        for members, common in found:
            others = [name for name in home if home[name] is members]
            selection = set(chain(*(selections[name] for name in members or others)))
            groups.append((self._group(members, common, selection), members, others))
        return groups

    def _group(self, members: Sequence[str], common: set[str], selection: set[str]) -> Group:
        sheet, grouping = self._sheet, self._sheet.benchmark.grouping
        categories = [category for category in self._judged if category in selection]
        averages = averages_of(sheet.benchmark, categories)
        published = next((average.categories for average in averages if average.key == AVERAGE), [])
        group = Group(categories=categories, averages=averages, ranked_by=AVERAGE if published else OVERALL)
        over = [category for category in self._categories if category in selection]
        category_of = {edit: c for c in over for edit in sheet.ids[sheet.columns[c]] if edit in self._possible}
        not_given = self._not_given(members, common)
        if self._kind != "preservation" and any(category_of.get(edit) in published for edit in common - not_given):
            over, category_of = published, {edit: c for edit, c in category_of.items() if c in published}
        shared = (common - not_given) & category_of.keys()
        kept = grouping.in_order(category_of[edit] for edit in shared)
        alike = len(kept) == len(over) and all(self._have[name] & category_of.keys() == shared for name in members)
        if shared and not alike and len(self._made) > 1:
            group.shared = left_out(grouping, category_of, shared, {name: self._have[name] for name in members})
            group.shared.not_given, group.ranked_by = sorted(not_given), SHARED
            # What is left of a category that has lost most of its edits should not weigh as much as a whole one.
            sizes = Counter(category_of.values())
            pooled = any(2 * group.shared.left_out.get(category, 0) > sizes[category] for category in kept)
            title = (
                f"Mean of {counted(len(kept), f'shared {grouping.noun}')}"
                if kept[1:] and not pooled
                else "Shared edits"
            )
            group.averages = [average for average in averages if average.key != OVERALL]
            group.averages.append(Average(key=SHARED, title=title, categories=kept, pooled=pooled))
        return group

    def _not_given(self, members: Sequence[str], common: set[str]) -> set[str]:
        """The edits that some method made and most of these did not, where they are too many to be failures."""
        lacked = {edit for edit in common if 2 * sum(edit in self._made[name] for name in members) < len(members)}
        made_by_others = any(not lacked.isdisjoint(own) for own in self._made.values())
        return lacked if made_by_others and _MOST_FAILED * len(common) < len(lacked) < len(common) else set()
