"""A diffusers model's files: the packages that they need, a digest of their weights, and LoRAs."""

import re
from collections.abc import Mapping
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from editval.support.errors import InputError
from editval.support.fingerprint import digest_bytes, digest_json

_SUFFIXES = (".safetensors", ".bin")
_SAMPLES = 64
_SAMPLE_BYTES = 4096
_ADAPTER = "editval"


def weights_digest(place: Path) -> str:
    """Of evenly spaced samples of each file: enough to tell checkpoints apart, without reading tens of gigabytes."""
    files = [place] if place.is_file() else [*place.glob("*"), *place.glob("*/*")]
    digests = []
    for path in sorted(path for path in files if path == place or (path.suffix in _SUFFIXES and path.is_file())):
        size = path.stat().st_size
        with path.open("rb") as file:
            for start in range(0, size, max(_SAMPLE_BYTES, size // _SAMPLES)):
                file.seek(start)
                digests.append(digest_bytes(file.read(_SAMPLE_BYTES)))
    return digest_json(digests)[:16]


class Lora:
    """From a file, a folder, a Hub repository, or a file in one as `owner/name/file.safetensors`."""

    def __init__(self, name: str, folder: str) -> None:
        if not find_spec("peft"):
            raise InputError("a LoRA needs the peft package: pip install peft")
        self._name = name
        path = Path(folder, Path(name).expanduser())
        on_hub = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.(?:safetensors|bin)))?", name)
        self.digest = weights_digest(path) if path.exists() else None
        self._file: str | None
        if path.exists():
            self._source, self._file = (str(path.parent), path.name) if path.is_file() else (str(path), None)
        elif on_hub and not on_hub[1].endswith(_SUFFIXES) and not Path(folder, name.split("/")[0]).exists():
            self._source, self._file = on_hub[1], on_hub[2]
        else:
            raise InputError(f"the LoRA {name} does not exist")

    def load_into(self, pipe: Any) -> None:
        try:
            pipe.load_lora_weights(self._source, weight_name=self._file, adapter_name=_ADAPTER)
        except Exception as error:
            raise InputError(f"cannot load the LoRA {self._name}: {error}") from error
        if not any(pipe.get_list_adapters().values()):  # diffusers only warns, and would run the base model
            raise InputError(f"the LoRA {self._name} has no weights for any part of a {type(pipe).__name__}")

    def scale(self, pipe: Any, scale: float) -> None:
        pipe.set_adapters(_ADAPTER, float(scale))


def check_packages(index: Mapping[str, Any], model: str) -> None:
    """Refuse a model that would fail for want of a package only after tens of gigabytes had been fetched."""
    if not find_spec("torchvision") and (part := _part_that_needs_torchvision(index)):
        version, _, build = metadata.version("torch").partition("+")
        source = f" --index-url https://download.pytorch.org/whl/{build}" if build else ""
        raise InputError(
            f"{model} needs torchvision for its {part}, and editval does not install that. No weights were "
            "downloaded. This installs the build that fits your torch: "
            f"pip install torchvision torch=={version}{source}"
        )


def _part_that_needs_torchvision(index: Mapping[str, Any]) -> str | None:
    """transformers has Pillow versions of its image processors, but not of its video processors and a few others."""
    import transformers

    if index.get("_class_name") == "OmniGenPipeline":
        return "OmniGenMultiModalProcessor"
    for entry in index.values():
        if isinstance(entry, list) and len(entry) == 2 and entry[0] == "transformers" and "Processor" in entry[1]:
            part = getattr(transformers, entry[1], None)
            if getattr(part, "is_dummy", False):  # it stands in for a class whose packages are missing
                needed = "torchvision" in getattr(part, "_backends", ())
            else:
                needed = "video_processor" in getattr(part, "get_attributes", tuple)()
            if needed:
                return str(entry[1])
    return None
