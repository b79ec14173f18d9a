"""A chat endpoint's replies, and a small table of edits to ask it about."""

import base64
import json
import uuid

from loopback import serving
from tiny_benchmark import picture

import editval

SC_TEXT = "Grade this edit: <instruction>"
PQ_TEXT = "Grade this picture."
IMGEDIT_TEXT = "Grade in three lines: <edit_prompt>"


def token(text, logprob=0.0, others=()):
    return {"token": text, "logprob": logprob, "top_logprobs": [{"token": t, "logprob": p} for t, p in others]}


def completion(content, tokens=None, *, finish="stop", snapshot="judge-1", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    if tokens:
        choice["logprobs"] = {"content": tokens}
    counts = {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    return {"model": snapshot, "choices": [choice], **counts}


def ok(*args, **options):
    return 200, json.dumps(completion(*args, **options)).encode()


def refused(message, status=400, **labels):
    return status, json.dumps({"error": {"message": message, **labels}}).encode()


class Sent:
    """A request, taken apart."""

    def __init__(self, request):
        self.parameters = json.loads(request.body)
        del self.parameters["model"]
        (message,) = self.parameters.pop("messages")
        self.order = [part["type"] for part in message["content"]]
        (self.text,) = (part["text"] for part in message["content"] if part["type"] == "text")
        addresses = [part["image_url"]["url"].split(",") for part in message["content"] if "image_url" in part]
        self.media_types = [prefix for prefix, _ in addresses]
        self.images = [base64.b64decode(data) for _, data in addresses]


class Trial:
    """Edits `e0`, `e1`… that say "make it number 0." and so on, one method's outputs, and a server to judge them."""

    def __init__(self, folder, stack):
        self.folder, self.outputs = folder, folder / "m"
        self.model = f"model-{uuid.uuid4()}"  # ports are reused, and replies are stored by address and model
        self.server = stack.enter_context(serving(lambda request: self.answer(Sent(request))))
        self.write(["add", "add"])

    def write(self, categories):
        self.outputs.mkdir(exist_ok=True)
        rows = []
        for n, category in enumerate(categories):
            (self.folder / f"photo{n}.jpg").write_bytes(picture(n, "JPEG"))
            (self.outputs / f"e{n}.png").write_bytes(picture(100 + n))
            row = {"id": f"e{n}", "image": f"photo{n}.jpg", "instruction": f"make it number {n}.", "category": category}
            rows.append(json.dumps(row))
        (self.folder / "edits.jsonl").write_text("\n".join(rows))

    def rubric(self, protocol):
        texts = {"viescore": json.dumps({"sc": SC_TEXT, "pq": PQ_TEXT}), "imgedit": IMGEDIT_TEXT}
        (path := self.folder / "rubric.txt").write_text(texts[protocol])
        return {"protocol": protocol, "rubric": path}

    def score(self, answer, **options):
        """`answer(sent)` gives the server's reply. `self.sent` is then this run's requests."""
        self.answer = answer
        self.server.requests.clear()
        hosted = {"judge_url": self.server.url, "judge_model": self.model, "judge_concurrency": 1}
        usual = {"edits": self.folder / "edits.jsonl", **hosted, "preservation": False}
        return editval.score(self.outputs, self.folder / "run", **usual | options)

    @property
    def sent(self):
        return [Sent(request) for request in self.server.requests]
