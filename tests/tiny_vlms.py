"""Real classes of vision-language models with tiny random weights, saved as their makers save them."""

import torch
import transformers as t
from tokenizers import ByteLevelBPETokenizer

from editval.vision.vlm import processor_class

IMAGE = "<|image_pad|>"
CONTROL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", IMAGE, "<|video_pad|>"]
CONTROL += ["<image>", "<fake_token_around_image>", "<end_of_utterance>", "<global-img>", "<boi>", "<eoi>"]
TEXT = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
#: Large enough that a token in the wrong place changes the answer.
SPREAD = {"initializer_range": 0.25}


def _template(picture):
    return (
        "{% for m in messages %}<|im_start|>{{ m.role }}\n{% for part in m.content %}{% if part.type == 'image' %}"
        + picture
        + "{% else %}{{ part.text }}{% endif %}{% endfor %}<|im_end|>\n{% endfor %}<|im_start|>assistant\n\n"
    )


def _tokenizer(**named):
    trained = ByteLevelBPETokenizer()
    words = ["yes", "Yes", "no", "No", " yes", " Yes", " no", " No", "the first image is an original photo"]
    trained.train_from_iterator(words * 2, 400, special_tokens=CONTROL, show_progress=False)
    ends = {"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
    return t.TokenizersBackend(tokenizer_object=trained._tokenizer, **ends, extra_special_tokens=named)


def _qwen(kind, text):
    vision = {"depth": 2, "num_heads": 2, "hidden_size": 32, "patch_size": 16, **SPREAD}
    vision |= {
        "qwen2_vl": {"embed_dim": 32},
        "qwen2_5_vl": {"intermediate_size": 32, "out_hidden_size": 32, "fullatt_block_indexes": [1]},
        "qwen3_vl": {"intermediate_size": 32, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
    }[kind]
    text["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3]}
    ids = {"vision_start_token_id": 3, "vision_end_token_id": 4, "image_token_id": 5, "video_token_id": 6}
    pictures = t.Qwen2VLImageProcessorPil(patch_size=16, size={"shortest_edge": 32**2, "longest_edge": 192**2})
    config = t.AutoConfig.for_model(kind, text_config=text, vision_config=vision, **ids)
    return config, pictures, _tokenizer(), f"<|vision_start|>{IMAGE}<|vision_end|>", {}


def _other(kind, text):
    vision, square = TEXT | SPREAD | {"image_size": 32, "patch_size": 8}, {"height": 32, "width": 32}
    if kind == "idefics3":
        config = t.Idefics3Config(text_config=text, vision_config=vision, image_token_id=7, pad_token_id=0, **SPREAD)
        pictures = t.Idefics3ImageProcessorPil(size={"longest_edge": 64}, max_image_size={"longest_edge": 32})
        return config, pictures, _tokenizer(), "<image>", {"image_seq_len": 4}
    if kind == "llava":
        config = t.LlavaConfig(text_config=text, vision_config=t.CLIPVisionConfig(**vision), image_token_index=7)
        pictures = t.CLIPImageProcessorPil(size=square, crop_size=square)
        more = {"patch_size": 8, "num_additional_image_tokens": 1, "vision_feature_select_strategy": "default"}
        return config, pictures, _tokenizer(), "<image>", more
    ids = {"image_token_index": 7, "boi_token_index": 11, "eoi_token_index": 12, "mm_tokens_per_image": 4}
    config = t.Gemma3Config(text_config=text, vision_config=vision, **ids, **SPREAD)
    tokenizer = _tokenizer(image_token="<image>", boi_token="<boi>", eoi_token="<eoi>")
    return config, t.Gemma3ImageProcessorPil(size=square), tokenizer, "<boi>", {"image_seq_length": 4}


def save_tiny(kind, folder, seed=0):
    """Returns the processor and the model."""
    ends = {"eos_token_id": 2, "pad_token_id": 0, "bos_token_id": None}
    text = TEXT | SPREAD | ends | {"num_key_value_heads": 1, "head_dim": 16, "vocab_size": 400}
    config, pictures, tokenizer, picture, more = (_qwen if "qwen" in kind else _other)(kind, text)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = t.AutoModelForImageTextToText.from_config(config).eval()
    kind_of_processor = processor_class(config) if "qwen" in kind else t.PROCESSOR_MAPPING[type(config)]
    if kind_of_processor is t.AutoProcessor:  # torchvision is installed
        kind_of_processor, more = t.PROCESSOR_MAPPING[type(config)], {"video_processor": t.Qwen2VLVideoProcessor()}
    processor = kind_of_processor(pictures, tokenizer, chat_template=_template(picture), **more)
    for part in (model, pictures, tokenizer) if "qwen" in kind else (model, processor):
        part.save_pretrained(folder)
    (folder / "chat_template.jinja").write_text(processor.chat_template)
    return processor, model


def plain_inputs(processor, images, text, pictures_first=True):
    """As a model card would make them."""
    content = [{"type": "image", "image": image} for image in images]
    content.insert(len(content) if pictures_first else 0, {"type": "text", "text": text})
    options = {"add_generation_prompt": True, "tokenize": True, "return_dict": True, "return_tensors": "pt"}
    return processor.apply_chat_template([{"role": "user", "content": content}], **options)


def plain_logprobs(processor, model, *asked):
    """Of the next token, from one forward pass."""
    with torch.inference_mode():
        return model(**plain_inputs(processor, *asked)).logits[0, -1].log_softmax(-1)


def plain_p_yes(processor, model, *asked):
    p = plain_logprobs(processor, model, *asked).exp()
    words = [processor.tokenizer.decode(token).removeprefix(" ") for token in range(len(processor.tokenizer))]
    yes, no = (sum(p[n] for n, word in enumerate(words) if word in (w, w.title(), w.upper())) for w in ("yes", "no"))
    return float(yes / (yes + no))
