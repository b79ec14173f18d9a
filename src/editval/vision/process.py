"""Settings of torch and transformers that belong to the whole process, borrowed and then put back."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
import transformers


@contextmanager
def full_precision() -> Iterator[None]:
    """No TF32 or bfloat16 in float32 products, whatever the caller trains with."""
    backends = torch.backends
    operations = (
        backends.cuda.matmul,
        backends.cudnn.conv,
        backends.cudnn.rnn,
        backends.mkldnn.matmul,
        backends.mkldnn.conv,
    )
    precisions = [operation.fp32_precision for operation in operations]
    # torch has an older set of switches for the same thing, which cannot be read once the two sets disagree.
    matmul = cudnn = None
    with suppress(RuntimeError):
        matmul = torch.get_float32_matmul_precision()
    with suppress(RuntimeError):
        cudnn = backends.cudnn.allow_tf32
    try:
        if matmul not in (None, "highest"):
            torch.set_float32_matmul_precision("highest")
        if cudnn:
            backends.cudnn.allow_tf32 = False
        for operation in operations:
            if operation.fp32_precision not in ("none", "ieee"):
                operation.fp32_precision = "ieee"
        yield
    finally:
        if matmul not in (None, "highest"):
            torch.set_float32_matmul_precision(matmul)
        if cudnn:
            backends.cudnn.allow_tf32 = True
        for operation, precision in zip(operations, precisions, strict=True):
            if operation.fp32_precision != precision:
                operation.fp32_precision = precision


@contextmanager
def threads_restored() -> Iterator[int]:
    """Yields the caller's number of threads."""
    threads = int(torch.get_num_threads())
    try:
        yield threads
    finally:
        torch.set_num_threads(threads)


def use_threads(count: int) -> None:
    if torch.get_num_threads() != count:
        torch.set_num_threads(count)


@contextmanager
def quiet_loading() -> Iterator[None]:
    """transformers would list every weight that a tower leaves unused, and may draw random numbers for new layers."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
