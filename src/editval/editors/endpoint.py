"""An editor behind an OpenAI-style `POST images/edits`."""

import base64
from pathlib import Path

import httpx2

from editval.editors.command import checked_png
from editval.editors.spec import EditorSpec
from editval.editors.tasks import EditFailedError, Editor, Result, Task
from editval.imaging.decode import decode, encode
from editval.model.variants import setting_text
from editval.support import http
from editval.support.errors import UnreadableImageError

_A_DAY = 86_400


class EndpointEditor(Editor):
    def __init__(self, spec: EditorSpec) -> None:
        self._url = edits_url(str(spec.target))
        self._client = http.client(spec.timeout or _A_DAY, spec.api_key)
        self._fields = {"model": spec.model} if spec.model else {}
        self._takes_seed = True

    def edit(self, task: Task, state: Path) -> Result:
        fields = self._fields | {name: setting_text(value) for name, value in task.settings.items()}
        fields["prompt"] = task.prompts.instruction
        try:
            reply = self._post([encode(decode(data)) for data in task.inputs], fields, task.seed)
        except http.HttpError as error:
            raise EditFailedError(str(error), "", error.ends_run) from error
        try:
            return Result(checked_png(_image_file(reply)), seeded=self._takes_seed)
        except UnreadableImageError as error:
            raise EditFailedError(f"the reply's image is unreadable: {error}") from error

    def close(self) -> None:
        self._client.close()

    def _post(self, pngs: list[bytes], fields: dict[str, str], seed: int) -> httpx2.Response:
        """vLLM-Omni takes a seed. OpenAI's API has no such field, and a server that refuses it is asked without."""
        field = "image[]" if len(pngs) > 1 else "image"
        files = [(field, (f"image{number}.png", png, "image/png")) for number, png in enumerate(pngs, start=1)]
        if self._takes_seed:
            try:
                return http.request(self._client, "POST", self._url, data=fields | {"seed": str(seed)}, files=files)
            except http.HttpError as error:
                if error.status not in (400, 422) or "seed" not in str(error).partition(" answered ")[2].lower():
                    raise
        reply = http.request(self._client, "POST", self._url, data=fields, files=files)
        self._takes_seed = False
        return reply


def edits_url(address: str) -> str:
    """From a server's address, its base address with `/v1`, or the whole one."""
    url = httpx2.URL(address)
    path = url.path.rstrip("/") or "/v1"
    return str(url.copy_with(path=path.removesuffix("/images/edits") + "/images/edits"))


def _image_file(reply: httpx2.Response) -> bytes:
    try:
        item = reply.json()["data"][0]
        text = item.get("b64_json") or item["url"]
        if text.startswith("http"):
            raise EditFailedError("the reply holds an address, not an image; add --set response_format=b64_json")
        return base64.b64decode(text.rpartition(",")[2])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        shown = " ".join(reply.text[:200].split())
        raise EditFailedError(f"the reply has no image in data[0].b64_json: {shown}") from error
