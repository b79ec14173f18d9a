"""diffusers' real pipeline classes, with tiny random weights."""

import string

import diffusers
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

_SMALL = {"block_out_channels": (8, 8), "layers_per_block": 1, "norm_num_groups": 4}
_CLIP_TOKENS = ["<|startoftext|>", "<|endoftext|>", *(c + end for c in string.ascii_lowercase for end in ("", "</w>"))]
_QWEN_MARKS = ["<|endoftext|>", "<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"]


def _vae(**options):
    blocks = {"down_block_types": ("DownEncoderBlock2D",) * 2, "up_block_types": ("UpDecoderBlock2D",) * 2}
    return diffusers.AutoencoderKL(**blocks, **_SMALL, mid_block_add_attention=False, **options)


def _unet(channels, cross_attention_dim=8, **options):
    return diffusers.UNet2DConditionModel(
        sample_size=16,
        in_channels=channels,
        cross_attention_dim=cross_attention_dim,
        attention_head_dim=2,
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        **_SMALL,
        **options,
    )


def _clip(model=transformers.CLIPTextModel):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "projection_dim": 8, "num_attention_heads": 2}
    return model(
        transformers.CLIPTextConfig(
            vocab_size=len(_CLIP_TOKENS), num_hidden_layers=2, bos_token_id=0, eos_token_id=1, **sizes
        )
    )


def _t5(width):
    sizes = {"d_model": width, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    return transformers.T5EncoderModel(transformers.T5Config(vocab_size=len(_CLIP_TOKENS), **sizes))


def _clip_tokenizer():
    vocabulary = {token: number for number, token in enumerate(_CLIP_TOKENS)}
    return transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=77)


def _byte_tokenizer():
    vocabulary = {token: number for number, token in enumerate([*_QWEN_MARKS, *sorted(ByteLevel.alphabet())])}
    return transformers.Qwen2Tokenizer(vocab=vocabulary, merges=[], extra_special_tokens=_QWEN_MARKS[1:])


def stable_diffusion(pipeline=diffusers.StableDiffusionPipeline, channels=4):
    return pipeline(
        unet=_unet(channels),
        vae=_vae(),
        text_encoder=_clip(),
        tokenizer=_clip_tokenizer(),
        scheduler=diffusers.PNDMScheduler(skip_prk_steps=True, steps_offset=1),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )


def pix2pix():
    return stable_diffusion(diffusers.StableDiffusionInstructPix2PixPipeline, 8)


def inpainting():
    return stable_diffusion(diffusers.StableDiffusionInpaintPipeline, 9)


def sdxl_pix2pix():
    added = {"addition_time_embed_dim": 2, "projection_class_embeddings_input_dim": 6 * 2 + 8}
    return diffusers.StableDiffusionXLInstructPix2PixPipeline(
        unet=_unet(8, 16, addition_embed_type="text_time", **added),
        vae=_vae(),
        text_encoder=_clip(),
        text_encoder_2=_clip(transformers.CLIPTextModelWithProjection),
        tokenizer=_clip_tokenizer(),
        tokenizer_2=_clip_tokenizer(),
        scheduler=diffusers.EulerDiscreteScheduler(),
    )


def sd3():
    sizes = {"attention_head_dim": 4, "num_attention_heads": 2, "caption_projection_dim": 8}
    return diffusers.StableDiffusion3Pipeline(
        transformer=diffusers.SD3Transformer2DModel(
            16, 2, 4, 1, joint_attention_dim=16, pooled_projection_dim=16, out_channels=4, **sizes
        ),
        vae=_vae(shift_factor=0.1),
        text_encoder=_clip(transformers.CLIPTextModelWithProjection),
        text_encoder_2=_clip(transformers.CLIPTextModelWithProjection),
        text_encoder_3=_t5(16),
        tokenizer=_clip_tokenizer(),
        tokenizer_2=_clip_tokenizer(),
        tokenizer_3=_clip_tokenizer(),
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(),
    )


def flux(pipeline=diffusers.FluxPipeline):
    return pipeline(
        transformer=diffusers.FluxTransformer2DModel(
            in_channels=16,
            num_layers=1,
            num_single_layers=1,
            attention_head_dim=8,
            num_attention_heads=1,
            joint_attention_dim=8,
            pooled_projection_dim=8,
            axes_dims_rope=(2, 2, 4),
        ),
        vae=_vae(shift_factor=0.1),
        text_encoder=_clip(),
        text_encoder_2=_t5(8),
        tokenizer=_clip_tokenizer(),
        tokenizer_2=_clip_tokenizer(),
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(),
    )


def kontext():
    return flux(diffusers.FluxKontextPipeline)


def qwen(pipeline=diffusers.QwenImagePipeline, **parts):
    sizes = {"hidden_size": 16, "intermediate_size": 16}
    text = {"vocab_size": 300, "num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 2, **sizes}
    text |= {"bos_token_id": 0, "eos_token_id": 0}
    text["rope_parameters"] = {"rope_type": "default", "mrope_section": [1, 1, 2], "rope_theta": 1e4}
    encoder = transformers.Qwen2_5_VLConfig(
        text_config=text,
        vision_config={"depth": 1, "num_heads": 2, "out_hidden_size": 16, "fullatt_block_indexes": [0], **sizes},
        vision_start_token_id=1,
        image_token_id=2,
        vision_end_token_id=3,
        video_token_id=4,
    )
    return pipeline(
        transformer=diffusers.QwenImageTransformer2DModel(2, 16, 4, 1, 8, 1, 16, axes_dims_rope=(2, 2, 4)),
        vae=diffusers.AutoencoderKLQwenImage(
            4, 4, [1, 1], 1, temperal_downsample=[False], latents_mean=[0.0] * 4, latents_std=[1.0] * 4
        ),
        text_encoder=transformers.Qwen2_5_VLForConditionalGeneration(encoder),
        tokenizer=_byte_tokenizer(),
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(),
        **parts,
    )


def qwen_edit(pipeline):
    """Its processor is the real one less the part for videos, which cannot be made without torchvision."""

    class StillsProcessor(transformers.Qwen2VLProcessor):
        def __init__(self, image_processor, tokenizer):
            self.image_processor, self.tokenizer = image_processor, tokenizer
            self.image_token, self.image_token_id = _QWEN_MARKS[2], 2
            self.video_token, self.video_token_id = _QWEN_MARKS[4], 4

    return qwen(pipeline, processor=StillsProcessor(transformers.Qwen2VLImageProcessorPil(), _byte_tokenizer()))


def omnigen():
    factors = {"type": "longrope", "short_factor": [1.0] * 4, "long_factor": [1.0] * 4}
    return diffusers.OmniGenPipeline(
        transformer=diffusers.OmniGenTransformer2DModel(
            hidden_size=16,
            num_attention_heads=2,
            num_key_value_heads=2,
            intermediate_size=16,
            num_layers=1,
            pad_token_id=0,
            vocab_size=300,
            rope_scaling=factors,
            pos_embed_max_size=16,
        ),
        vae=diffusers.AutoencoderKL(
            3, 3, ("DownEncoderBlock2D",) * 4, ("UpDecoderBlock2D",) * 4, (4,) * 4, norm_num_groups=2
        ),
        tokenizer=_byte_tokenizer(),
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(invert_sigmas=True, num_train_timesteps=1),
    )


def saved(make, folder, seed=0):
    torch.manual_seed(seed)
    make().save_pretrained(folder)
    return str(folder)
