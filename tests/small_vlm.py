"""SmolVLM-256M, the smallest real model that can stand behind a chat endpoint."""

import io
import json
from pathlib import Path

import torch
from chat_server import ok, token
from huggingface_hub import snapshot_download
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"
REVISION = "d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
#: Half of the side that it was trained on, for a quarter of the work.
SIDE = 256


def save_small(folder, side=SIDE):
    """The real weights, with a processor that shows them each picture as one small tile."""
    sizes = {name: {"longest_edge": side} for name in ("size", "max_image_size")}
    changes = {
        "preprocessor_config.json": {"do_image_splitting": False, **sizes},
        "processor_config.json": {"image_seq_len": (side // 64) ** 2},
    }
    for path in Path(snapshot_download(NAME, revision=REVISION, allow_patterns=["*.json", "*.safetensors"])).iterdir():
        if path.name in changes:
            (folder / path.name).write_text(json.dumps(json.loads(path.read_text()) | changes[path.name]))
        else:
            (folder / path.name).symlink_to(path)
    return folder


class SmallVlm:
    """It answers freely, in at most `most_tokens` whatever a request allows."""

    def __init__(self, folder, most_tokens):
        self.folder, self.processor = folder, AutoProcessor.from_pretrained(folder)
        self.tokenizer = self.processor.tokenizer
        self.model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
        self.most_tokens = most_tokens
        #: Each reply by its request. A request that comes again gets the same greedy reply, at no cost.
        self.replies = {}

    def __call__(self, sent):
        limit = min(sent.parameters.get("max_tokens", self.most_tokens), self.most_tokens)
        if (key := (sent.text, *sent.images, limit)) not in self.replies:
            self.replies[key] = self._generate(sent, limit)
        return self.replies[key]

    def _generate(self, sent, limit):
        parts = "".join(sent.text if kind == "text" else "<image>" for kind in sent.order)
        images = [Image.open(io.BytesIO(data)).convert("RGB") for data in sent.images]
        prompt = f"<|im_start|>User:{parts}<end_of_utterance>\nAssistant:"
        inputs = self.processor(text=prompt, images=images, return_tensors="pt")
        end = self.tokenizer.convert_tokens_to_ids("<end_of_utterance>")
        options = {"do_sample": False, "eos_token_id": end, "output_logits": True, "return_dict_in_generate": True}
        made = self.model.generate(**inputs, max_new_tokens=limit, **options)
        read = inputs["input_ids"].shape[1]
        written = made.sequences[0, read:].tolist()
        tokens = []
        for logits in made.logits if sent.parameters.get("logprobs") else ():
            top = logits[0].log_softmax(-1).topk(sent.parameters["top_logprobs"])
            likeliest = list(zip(map(self.tokenizer.decode, top.indices.tolist()), top.values.tolist(), strict=True))
            tokens.append(token(*likeliest[0], likeliest))
        text = self.tokenizer.decode(written, skip_special_tokens=True)
        finish = "stop" if written[-1] == end else "length"
        return ok(text, tokens, finish=finish, snapshot=f"{NAME}@{REVISION}", usage=(read, len(written)))
