"""One edit: its pictures, an instruction, and what the instruction means where the list says so."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field

from editval.support.fingerprint import digest_json

#: Class, edit type, image id and target: what tells the edits of a nested list apart.
EditKey = tuple[str, str, str, str]


@dataclass(frozen=True, slots=True)
class Edit:
    """One instruction for one photo. `id` is unique in its list.

    `class_name`, `edit_type`, `to` and `from_state` say what the instruction means, and are "" where the list does not.
    An edit of a nested list takes its id from them, and its type as its category. `image_id`, `more_images`, `mask`
    and `reference` are keys of its benchmark's `photos`.
    """

    class_name: str = ""
    edit_type: str = ""
    image_id: str = ""
    to: str = ""
    from_state: str = ""
    _: KW_ONLY
    id: str = ""
    instruction: str = ""
    category: str = ""
    #: The input pictures after the first.
    more_images: tuple[str, ...] = ()
    #: The region to edit and the right result, or "".
    mask: str = ""
    reference: str = ""
    #: The id of the edit whose output is this one's source. `image_id` is then the photo that the chain began with.
    previous: str = ""
    #: The photo at its full size, where the list gives editors a smaller copy, or "".
    original: str = field(default="", compare=False)
    source_caption: str = field(default="", compare=False)
    target_caption: str = field(default="", compare=False)
    #: The subsets of its benchmark that it belongs to. An average may be over one of them.
    tags: tuple[str, ...] = field(default=(), compare=False)
    #: The list's other columns.
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "id", self.id or nested_id(self.key))
        object.__setattr__(self, "category", self.category or self.edit_type)

    @property
    def key(self) -> EditKey:
        return (self.class_name, self.edit_type, self.image_id, self.to)

    @property
    def pictures(self) -> tuple[str, ...]:
        """The ids of its input pictures, mask, reference and original."""
        return tuple(filter(None, (self.image_id, *self.more_images, self.mask, self.reference, self.original)))

    @property
    def is_nested(self) -> bool:
        """Whether it comes from a nested list, where the instruction is made from the class, type and target."""
        return self.id == nested_id(self.key)

    @property
    def identity(self) -> tuple[str, ...]:
        """What seeds and gallery links are derived from."""
        return self.key if self.is_nested else (self.id,)

    @property
    def subject(self) -> str:
        """The class as words: "stop sign" for `stop_sign`."""
        return as_words(self.class_name)

    @property
    def target(self) -> str:
        """`to` as words."""
        return as_words(self.to)


def nested_id(key: EditKey) -> str:
    return "/".join(key)


def list_digest(edits: Iterable[Edit]) -> str:
    """Of a list's content, whatever its order and file format. Masks, references and captions are not part of it.

    Only some measures use those, and they are compared where one does.
    """

    def content(edit: Edit) -> tuple[str, ...]:
        written = () if edit.is_nested else (edit.id, edit.instruction, edit.category)
        inputs = (edit.previous, *edit.more_images) if edit.previous or edit.more_images else ()
        return (*edit.key, edit.from_state, *written, *inputs)

    return digest_json(sorted(map(content, edits)))


def as_words(name: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").split())
    return words.rstrip(".,; ")
