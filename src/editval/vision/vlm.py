"""An image-text-to-text model of transformers, as a worker: it weighs a few one-word answers, or writes a reply."""

import copy
import random
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from PIL import Image

from editval.imaging.decode import decode
from editval.support.errors import InputError, ModelError
from editval.support.events import log
from editval.vision import process
from editval.vision.devices import pick_device
from editval.vision.encoders import onednn_is_faster, use_onednn
from editval.vision.vlm_jobs import Checkpoint, Job, Prompt, Said

#: The kinds of model for which the tests show that a prompt's start can be read once and carried on from.
SHARING = ("idefics3", "llava", "qwen2_vl", "qwen2_5_vl", "qwen3_vl")
#: What a processor gives for each token. All else belongs to the pictures.
_PER_TOKEN = ("input_ids", "attention_mask", "mm_token_type_ids")


class _Part(NamedTuple):
    """A stretch of a prompt in the model's own template, with the files of the pictures that it has places for."""

    text: str
    pictures: tuple[bytes, ...]


class _Heads(NamedTuple):
    """The starts of some prompts, which the model has read."""

    parts: list[_Part]
    inputs: dict[str, Any]
    cache: Any


class Vlm:
    lanes = 1

    def __init__(
        self, model: Checkpoint, lora: Checkpoint | None, precision: str, remote_code: bool, device: str
    ) -> None:
        self._device = pick_device(device)
        self.device = str(self._device)
        download = "" if model.folder else ". Its first use downloads it"
        log.info(f"Loading {model.name} in {precision} on {self.device}{download}.")
        with process.quiet_loading():
            self._processor, loaded = _load(model, getattr(torch, precision), remote_code)
            self._model = (_adapted(loaded, lora) if lora else loaded).eval()
        try:
            self._model.to(self._device)
        except RuntimeError as error:
            raise ModelError(f"cannot put {model.name} on {self.device}: {error}") from error
        if self._device.type == "cpu" and precision == "float32" and onednn_is_faster():
            use_onednn(self._model)
        self._tokenizer = self._processor.tokenizer
        self._tokenizer.padding_side = "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        control = [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]
        self._control = re.compile("|".join(f"(?<={re.escape(t[0])})(?={re.escape(t[1:])})" for t in control) or "$^")
        self._heads: _Heads | None = None
        #: On a CPU a batch speeds up only writing.
        self.weighs_in_batches = self._device.type != "cpu"
        #: The most prompts at once, after memory has run out.
        self._most: int | None = None
        self._borrowed = ExitStack()

    def open(self, jobs: int) -> None:
        self._borrowed.enter_context(process.full_precision())
        self._closed = False

    def close(self) -> None:
        """Make a running job give up, and leave torch as it was found. The model stays, for another `open`."""
        self._closed = True
        self._borrowed.close()

    def __call__(self, job: Job) -> list[Said]:
        results: list[Said] = []
        size = 1 if job.choices and not self.weighs_in_batches else len(job.prompts)
        while len(results) < len(job.prompts) and not self._closed:
            batch = job.prompts[len(results) :][: min(size, self._most or size)]
            try:
                with torch.inference_mode(), random_state_kept() if job.temperature else nullcontext():
                    results += self._answer(batch, job)
                continue
            except Exception as error:  # one prompt's trouble must not cost the others their replies
                problem = f"{type(error).__name__}: {error}"
            self._heads = None
            if len(batch) == 1:
                results.append(Said(error=problem))
            elif re.search("out ?of ?memory|can't allocate memory", problem, re.I):
                self._most = len(batch) // 2
                log.warning(f"the judge ran out of memory, so its batches shrink to {self._most}")
            else:
                size = 1
        return results

    def _answer(self, prompts: Sequence[Prompt], job: Job) -> list[Said]:
        parts = [self._in_template(prompt, job.choices) for prompt in prompts]
        shares = self._model.config.model_type in SHARING and all(len(part.pictures) > 1 for part in parts)
        inputs = self._after_heads(parts) if shares else self._inputs(parts)
        sampling = {"do_sample": True, "temperature": job.temperature} if job.temperature else {"do_sample": False}
        made = self._model.generate(
            **inputs,
            **sampling,
            num_beams=1,
            max_new_tokens=1 if job.choices else job.max_tokens,
            pad_token_id=self._tokenizer.pad_token_id,
            stopping_criteria=transformers.StoppingCriteriaList([lambda *_, **__: self._closed]),
            output_logits=bool(job.choices),
            return_dict_in_generate=True,
        )
        if job.choices:
            return [self._weighed(logits, job.choices) for logits in made.logits[0]]
        start = 1 if self._model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        ends = torch.tensor(self._model.generation_config.eos_token_id or [], device=self._device)
        return [
            Said(self._tokenizer.decode(tokens, skip_special_tokens=True), not torch.isin(tokens, ends).any())
            for tokens in made.sequences[:, start:]
        ]

    def _in_template(self, prompt: Prompt, choices: Sequence[str]) -> _Part:
        """A control token in an instruction, such as `<image>`, gets a space inside it and so stays text."""
        content = [{"type": "image"} for _ in prompt.pictures]
        words = {"type": "text", "text": self._control.sub(" ", prompt.text)}
        content.insert(len(content) if prompt.pictures_first else 0, words)
        messages = [{"role": "user", "content": content}]
        at_once = {"enable_thinking": False} if "enable_thinking" in str(self._processor.chat_template) else {}
        text = self._processor.apply_chat_template(messages, add_generation_prompt=True, **at_once)
        # After "Assistant:" a word brings its own space, but a digit does not.
        if choices and text.endswith((":", "]")) and not self._token(f" {choices[0]}"):
            text += " "
        return _Part(text, prompt.pictures)

    def _inputs(self, parts: Sequence[_Part], *, at_start: bool = True) -> dict[str, Any]:
        has_start = self._tokenizer.bos_token and parts[0].text.startswith(self._tokenizer.bos_token)
        images: list[list[Image.Image]] = [[decode(data) for data in part.pictures] for part in parts]
        options = {"padding": True, "add_special_tokens": at_start and not has_start, "return_tensors": "pt"}
        inputs = self._processor(text=[part.text for part in parts], images=images, **options)
        return dict(inputs.to(self._device, dtype=self._model.dtype))

    def _after_heads(self, parts: Sequence[_Part]) -> dict[str, Any]:
        """Inputs that carry on from the head of each prompt: all before its last picture, which is the output.

        Outputs of one photo share a head. It is read once, and is kept for the next batch.
        """
        heads, tails, mark = [], [], self._processor.image_token
        for text, pictures in parts:
            cut = text.rindex(mark, 0, text.rindex(mark)) + len(mark)
            heads.append(_Part(text[:cut], pictures[:-1]))
            tails.append(_Part(text[cut:], pictures[-1:]))
        distinct = list(dict.fromkeys(heads))
        if (read := self._heads) is None or read.parts != distinct:
            read = self._heads = None  # their memory is needed
            inputs = self._inputs(distinct)
            inputs["position_ids"] = self._positions(inputs)
            cache = self._model.base_model(**inputs, use_cache=True).cache
            per_token = {name: inputs[name] for name in (*_PER_TOKEN, "position_ids") if name in inputs}
            read = self._heads = _Heads(distinct, per_token, cache)
        rows = torch.tensor([distinct.index(head) for head in heads], device=self._device)
        before = {name: values.index_select(-2, rows) for name, values in read.inputs.items()}
        inputs = self._inputs(tails, at_start=False)
        reached = before["position_ids"].reshape(-1, *before["input_ids"].shape).amax((0, 2))
        inputs["position_ids"] = self._positions(inputs) + reached[:, None] + 1
        inputs |= {name: torch.cat([values, inputs[name]], dim=-1) for name, values in before.items()}
        inputs["cache"] = copy.deepcopy(read.cache)
        inputs["cache"].batch_select_indices(rows)
        return inputs

    def _positions(self, inputs: dict[str, Any]) -> Any:
        """Qwen numbers a picture's tokens by row and column."""
        if hasattr(self._model.base_model, "get_rope_index"):
            names = (*_PER_TOKEN, "image_grid_thw")
            return self._model.base_model.get_rope_index(**{name: inputs[name] for name in names})[0]
        return (inputs["attention_mask"].cumsum(-1) - 1).clamp(min=0)

    def _weighed(self, logits: Any, choices: Sequence[str]) -> Said:
        """A choice's probability is the sum over its spellings: "yes", " Yes" and so on."""
        logprobs, weights = logits.float().log_softmax(-1), {}
        if logprobs.isnan().any():
            return Said(error="the model's logits are not numbers; try --judge-precision bfloat16 or float32")
        for choice in choices:
            spellings = (space + word for word in (choice, choice.title(), choice.upper()) for space in ("", " "))
            if not (tokens := sorted({token for word in spellings for token in self._token(word)})):
                return Said(error=f"the model has no single token for {choice!r}")
            weights[choice] = float(logprobs[tokens].logsumexp(-1))
        return Said(max(weights, key=weights.__getitem__), logprobs=weights)

    def _token(self, word: str) -> list[int]:
        """Its one token, or none. It is spelled after a line break, since some tokenizers put a space at the start."""
        before, tokens = (self._tokenizer.encode(text, add_special_tokens=False) for text in ("\n", f"\n{word}"))
        return list(tokens[-1:]) if tokens[:-1] == before and tokens[-1] != self._tokenizer.unk_token_id else []


@contextmanager
def random_state_kept() -> Iterator[None]:
    """A judge that samples must not move a training run's generators."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[torch.cuda.current_device()] if torch.cuda.is_initialized() else []):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


def _load(checkpoint: Checkpoint, dtype: Any, remote_code: bool) -> tuple[Any, Any]:
    place, source = checkpoint.place, {**checkpoint.checked_source(), "trust_remote_code": remote_code}
    try:
        config = transformers.AutoConfig.from_pretrained(place, **source)
        processor = processor_class(config).from_pretrained(place, **source)
        if not hasattr(processor, "image_processor"):
            raise ValueError("it has no processor for pictures, so it is not an image-text-to-text model")
        processor.chat_template = processor.chat_template or processor.tokenizer.chat_template
        if not processor.chat_template:
            raise ValueError("it has no chat template; choose a model that is tuned to follow instructions")
        model, loading = transformers.AutoModelForImageTextToText.from_pretrained(
            place, **source, dtype=dtype, use_kernels=False, output_loading_info=True
        )
        if loading["missing_keys"]:  # transformers fills them in at random
            raise ValueError(f"its weights lack {min(loading['missing_keys'])}")
    except Exception as error:  # the hub client and the weight readers raise many unrelated types
        if "trust_remote_code" in str(error) and not remote_code:
            raise InputError(f"{place} comes with code of its own; if you trust it, add --judge-remote-code") from error
        raise ModelError(f"cannot load {place}: {error}") from error
    return processor, model


def processor_class(config: Any) -> Any:
    """A processor that also takes video needs torchvision for it. A judge sees none, so that part is left out."""
    kind = transformers.PROCESSOR_MAPPING.get(type(config), None)
    if kind is None or "video_processor" not in kind.get_attributes() or transformers.is_torchvision_available():
        return transformers.AutoProcessor
    parts = [name for name in kind.get_attributes() if name != "video_processor"]
    return type(kind.__name__, (kind,), {"get_attributes": staticmethod(lambda: parts)})


def _adapted(model: Any, lora: Checkpoint) -> Any:
    """PEFT only warns of an adapter that does not fit, and the base model would then judge under its name."""
    try:
        import peft
    except ImportError as error:
        raise InputError('--judge-lora needs PEFT: in the editval checkout, run pip install ".[lora]"') from error
    source = lora.checked_source()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Found missing adapter keys")
            return peft.PeftModel.from_pretrained(model, lora.place, **source).merge_and_unload()
    except Exception as error:
        raise ModelError(f"cannot put the adapter {lora.place} on this model: {str(error)[:400]}") from error
