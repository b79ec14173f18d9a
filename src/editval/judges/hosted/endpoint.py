"""Where a hosted judge is, and the key that it takes."""

import os
import re
from dataclasses import dataclass

_AZURE = re.compile(r"^https://[^/]+\.azure\.(com|us|cn)(/|$)|/openai/deployments/")


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    concurrency: int = 4

    @property
    def address(self) -> str:
        """`url` may be the server's root, its base (`…/v1`) or the route itself."""
        base, mark, query = self.url.partition("?")
        base = base.rstrip("/").removesuffix("/chat/completions")
        return f"{base}{'/v1' if base.count('/') == 2 else ''}/chat/completions{mark}{query}"

    @property
    def api_key(self) -> str:
        azure = ["AZURE_OPENAI_API_KEY"] if _AZURE.search(self.url) else []
        names = ["EDITVAL_JUDGE_API_KEY", *azure, "OPENAI_API_KEY"]
        return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
