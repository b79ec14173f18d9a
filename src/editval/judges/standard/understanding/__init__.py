"""Works out what an edit's instruction means, with a small grammar and the word lists of words.toml."""

from editval.judges.standard.understanding.lexicon import wording
from editval.judges.standard.understanding.reader import understand
from editval.judges.standard.understanding.requests import EXTRA_KINDS, Request, Understanding

__all__ = ["EXTRA_KINDS", "Request", "Understanding", "understand", "wording"]
