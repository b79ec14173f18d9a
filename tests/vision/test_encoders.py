import numpy as np
import pytest
import torch
from samples import photo
from transformers import AutoTokenizer, OwlViTForObjectDetection, OwlViTImageProcessorPil

from editval.support.errors import InputError
from editval.vision import encoders
from editval.vision.devices import pick_device


def test_the_split_detector_equals_the_library_s_whole_one():
    ours, image, query = encoders.Encoders("cpu"), photo("coffee"), "a photo of a cup"
    (features,), (text,) = ours.images("owl", [image]), ours.texts("owl", [query])
    inputs = {
        **OwlViTImageProcessorPil()(image, return_tensors="pt"),
        **encoders.load(AutoTokenizer, "owl")([query], return_tensors="pt"),
    }
    with torch.inference_mode():
        theirs = encoders.load(OwlViTForObjectDetection, "owl")(**inputs)
    logits = (features["embeds"] @ text + features["shift"]) * features["scale"]
    np.testing.assert_allclose(logits, theirs.logits[0, :, 0], atol=2e-3)
    np.testing.assert_allclose(
        features["boxes"][:, 2:] - features["boxes"][:, :2], theirs.pred_boxes[0, :, 2:], atol=1e-4
    )


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs a torch built with oneDNN")
def test_onednn_layers_give_the_same_numbers():
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.Linear(16, 1, bias=False))
    inputs = torch.randn(2, 8, 5).transpose(1, 2)
    with torch.inference_mode():
        expected = model(inputs)
        encoders.use_onednn(model)
        torch.testing.assert_close(model(inputs), expected)


@pytest.mark.skipif(not encoders._HAS_MKL, reason="needs a torch built with MKL")
def test_packed_layers_give_the_same_numbers_and_refuse_another_length():
    torch.manual_seed(0)
    model, inputs = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.Linear(16, 4)), torch.randn(2, 5, 8)
    with torch.inference_mode():
        expected = model(inputs)
        encoders.pack_weights(model, model, tokens=5)
        torch.testing.assert_close(model(inputs), expected)
        with pytest.raises(RuntimeError):
            model(inputs[:, :4])


def test_a_batch_is_halved_until_it_fits():
    def run(batch):
        if len(batch) > 3:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return [item * 2 for item in batch]

    assert encoders.in_batches(run, range(10), 8) == ([item * 2 for item in range(10)], 2)


def test_a_device_that_is_not_there_is_named():
    with pytest.raises(InputError, match="cuda:99"):
        pick_device("cuda:99")
