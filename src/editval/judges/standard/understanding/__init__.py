"""Works out what an edit's instruction means."""

from editval.judges.standard.understanding.requests import EXTRA_KINDS, Request, Understanding
from editval.model.edits import Edit

__all__ = ["EXTRA_KINDS", "Request", "Understanding", "understand"]


def understand(edit: Edit) -> Understanding:
    if not edit.edit_type:
        return Understanding(refusal="the local judge needs a class, an edit type and a target")
    return Understanding((Request(edit.edit_type, edit.subject, edit.target),))
