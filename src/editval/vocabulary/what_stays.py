"""What an edit is expected to leave alone, as far as its type says."""

from editval.model.edits import Edit


def kept_subject(edit: Edit) -> str:
    """The main object that should survive the edit. "" if it is to go, or if only a free-text instruction is known."""
    return "" if edit.edit_type in ("", "object_removal", "object_replacement") else edit.subject


def changes_surroundings(edit: Edit) -> bool:
    """Whether the edit is known to ask for a change all over the picture."""
    return edit.edit_type in ("background", "style", "viewpoint")
