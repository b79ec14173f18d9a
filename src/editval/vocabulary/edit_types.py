"""EditVal's edit types, which are also the categories of a nested list."""

from editval.model.records import Average, Grouping

#: The types of the published leaderboards, in their column order.
PUBLISHED_TYPES = (
    "object_addition",
    "object_replacement",
    "position_replacement",
    "positional_addition",
    "size",
    "alter_parts",
)
EDIT_TYPES = (
    *PUBLISHED_TYPES,
    "shape",
    "color",
    "background",
    "style",
    "texture",
    "viewpoint",
    "action",
    "object_removal",
)


def type_title(edit_type: str) -> str:
    """The heading of a type's column: "Object Addition"."""
    return edit_type.replace("_", " ").title()


BY_EDIT_TYPE = Grouping(
    noun="type",
    categories={name: type_title(name) for name in EDIT_TYPES},
    averages=[Average(key="average", title="Average of six types", categories=list(PUBLISHED_TYPES))],
)
