"""Sentence embeddings, by which the local judge tells what kind of change an instruction asks for."""

import os
import threading
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers

from editval.model.arrays import Floats
from editval.vision.encoders import load
from editval.vision.process import full_precision

#: In tokens, as the model was trained.
_LONGEST = 128
#: Threads take turns to load and to tokenize. A forked child has another process id, and so a lock of its own.
_turns: dict[int, threading.Lock] = {}


def embed(sentence: str) -> Floats:
    """Of unit length. Always alone and on the CPU, so that a reading does not depend on the rest of its list."""
    with _turns.setdefault(os.getpid(), threading.Lock()), torch.device("cpu"):
        tokenizer, model = _loaded()
        with full_precision(), torch.inference_mode(), torch.autocast("cpu", enabled=False):
            tokens = torch.tensor([tokenizer(sentence)["input_ids"][:_LONGEST]])
            mean = model(tokens).last_hidden_state[0].mean(dim=0)
            return np.asarray((mean / mean.norm()).numpy())


@cache
def _loaded() -> tuple[Any, Any]:
    model = load(transformers.BertModel, "minilm", use_kernels=False, dtype=torch.float32)
    return load(transformers.BertTokenizer, "minilm"), model.eval()
