"""Works out what an instruction asks for. A grammar finds the objects, and a small model decides the kind of change."""

from editval.judges.standard.understanding.kinds import wording
from editval.judges.standard.understanding.reader import understand
from editval.judges.standard.understanding.requests import EXTRA_KINDS, Request, Understanding

__all__ = ["EXTRA_KINDS", "Request", "Understanding", "understand", "wording"]
