"""Time an open-weight judge against a plain loop of `generate` calls: one model, the same pictures and question.

Each edit has a photo of its own and four methods' outputs. The two take turns, edit by edit, after a warm-up.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator

import torch
import transformers
from PIL import Image, ImageEnhance, ImageFilter

import editval
from editval.editors import demo
from editval.imaging.decode import decode, encode
from editval.judges.vlm import yes_no
from editval.model.edits import Edit
from editval.vision.devices import pick_device
from editval.vision.vlm import processor_class

TARGET = 1.5
EDITS = {
    "Make the motorcycle blue": Edit("motorcycle", "color", "garage", "blue", "red"),
    "Add a cat": Edit("rocket", "object_addition", "launch", "cat"),
    "Replace the cup with a cat": Edit("cup", "object_replacement", "coffee", "cat", "cup"),
}


class PlainLoop:
    """As a model card shows it."""

    def __init__(self, name: str, precision: str) -> None:
        self.processor = processor_class(transformers.AutoConfig.from_pretrained(name)).from_pretrained(name)
        model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=getattr(torch, precision))
        self.model = model.to(pick_device("auto"))
        words = [self.processor.decode(n).removeprefix(" ") for n in range(len(self.processor.tokenizer))]
        self.yes, self.no = ([n for n, w in enumerate(words) if w in (a, a.title(), a.upper())] for a in ("yes", "no"))

    def p_yes(self, pictures: list[Image.Image], instruction: str) -> float:
        content = [{"type": "image", "image": decode(yes_no.small_jpeg(encode(image, "PPM")))} for image in pictures]
        messages = [{"role": "user", "content": [*content, {"type": "text", "text": yes_no.wording(instruction, 1)}]}]
        options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
        inputs = self.processor.apply_chat_template(messages, **options).to(self.model.device, dtype=self.model.dtype)
        made = self.model.generate(
            **inputs, do_sample=False, max_new_tokens=16, output_logits=True, return_dict_in_generate=True
        )
        p = made.logits[0][0].float().softmax(-1)
        return float(p[self.yes].sum() / p[self.yes + self.no].sum())


def workload(count: int) -> Iterator[tuple[str, Image.Image, list[Image.Image]]]:
    for number in range(count):
        instruction, edit = list(EDITS.items())[number % len(EDITS)]
        photo = ImageEnhance.Brightness(decode(demo.photo_bytes(edit.image_id))).enhance(1 - number / 100)
        right = demo.cut_and_paste(photo, edit)
        blurred = (image.filter(ImageFilter.GaussianBlur(2)) for image in (right, photo))
        yield instruction, photo, [right, *blurred, ImageEnhance.Color(photo).enhance(0.5)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--edits", type=int, default=1)
    parser.add_argument("--cpu-time", action="store_true", help="Count CPU seconds, for a machine that is not idle.")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    scorer = editval.Scorer(judge_model=arguments.model, preservation=False)
    plain = PlainLoop(arguments.model, "float32" if pick_device("auto").type == "cpu" else "bfloat16")
    strip = Image.new("RGB", (256, 64))
    scorer(strip, strip, "warm up")
    plain.p_yes([strip, strip], "warm up")
    ours = theirs = gap = 0.0
    for instruction, photo, outputs in workload(arguments.edits):
        start = clock()
        verdicts = scorer.batch(photo, outputs, instruction)
        ours += (middle := clock()) - start
        expected = [plain.p_yes([photo, output], instruction) for output in outputs]
        theirs += clock() - middle
        gap = max(gap, *(abs(verdict.p_applied - p) for verdict, p in zip(verdicts, expected, strict=True)))
    count = 4 * arguments.edits
    print(f"{arguments.model}, {count} outputs: {ours / count:.2f} s each, and {theirs / count:.2f} s in a plain loop")
    print(
        f"{theirs / ours:.2f} times the outputs a second (target {TARGET}); probabilities differ by at most {gap:.5f}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["EDITVAL_CACHE"]:
        main()
