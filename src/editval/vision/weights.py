"""The files of the pinned checkpoints: downloaded on first use, and checked once against their published digests."""

import hashlib
from contextlib import suppress
from pathlib import Path

from huggingface_hub import cached_assets_path, snapshot_download, try_to_load_from_cache

from editval.support.errors import ModelError
from editval.support.events import log
from editval.support.fingerprint import digest_file, digest_json
from editval.vision.models import CHECKPOINTS, ModelKey

#: As the Hub publishes them: SHA-256 for a large file, and git's SHA-1 for a small one.
_DIGESTS: dict[ModelKey, dict[str, str]] = {
    "owl": {
        "config.json": "6dc59fde669284079dfde3d22f7c63f067479455",
        "merges.txt": "76e821f1b6f0a9709293c3b6b51ed90980b3166b",
        "model.safetensors": "4dbe0399f0b7d7c8dddf1535a98769cc30743bebc877aea681998c8d984ce52b",
        "special_tokens_map.json": "ae0c5be6f35217e51c4c000fd325d8de0294e99c",
        "tokenizer_config.json": "2460b9a4e2f76172145e9eef9e26cc3419c53727",
        "vocab.json": "469be27c5c010538f845f518c4f5e8574c78f7c8",
    },
    "siglip": {
        "config.json": "c8cd2a20e58a738f44f267ae19f9568ff1095698",
        "model.safetensors": "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
        "special_tokens_map.json": "8d6368f7e735fbe4781bf6e956b7c6ad0586df80",
        "tokenizer.json": "cb9140fae3ac5122c972d37adf83e1248471a38147ad76f8215c8872c6fd8322",
        "tokenizer_config.json": "d97c5412159422c3b56fbc99076b1dcc25dd7856",
    },
    "dino": {
        "config.json": "5664b325e6258d3960fad8c4c1cff958f3cc2272",
        "model.safetensors": "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    },
    "minilm": {
        "config.json": "72b987fd805cfa2b58c4c8c952b274a11bfd5a00",
        "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        "special_tokens_map.json": "e7b0375001f109a6b8873d756ad4f7bbb15fbaa5",
        "tokenizer.json": "cb202bfe2e3c98645018a6d12f182a434c9d3e02",
        "tokenizer_config.json": "c79f2b6a0cea6f4b564fed1938984bace9d30ff0",
    },
}
_GIT_DIGEST_LENGTH = 40


def checked_folder(model: ModelKey) -> Path:
    """From disk when it is there, so that scoring needs no network."""
    name, revision = CHECKPOINTS[model]
    files = _DIGESTS[model]
    cached = all(isinstance(try_to_load_from_cache(name, file, revision=revision), str) for file in files)
    if not cached:
        log.info(f"Downloading {name}, once")
    folder = Path(snapshot_download(name, revision=revision, allow_patterns=list(files), local_files_only=cached))
    for file, digest in files.items():
        check_file(folder / file, digest)
    return folder


def check_file(path: Path, published: str) -> None:
    """A file is read again only when its place, size or time has changed."""
    real = path.resolve()
    state = real.stat()
    stamp = None
    with suppress(OSError):  # with a read-only cache the file is checked every time
        stamp = cached_assets_path("editval", "checked") / digest_json(
            [str(real), state.st_size, state.st_mtime_ns, state.st_ctime_ns, published]
        )
    if stamp is not None and stamp.exists():
        return
    if len(published) == _GIT_DIGEST_LENGTH:
        found = hashlib.sha1(b"blob %d\0" % state.st_size + real.read_bytes(), usedforsecurity=False).hexdigest()
    else:
        found = digest_file(real)
    if found != published:
        raise ModelError(
            f"{path} is damaged: its digest is {found}, and the published one is {published}. "
            f"Delete {real}, and repeat the command to download it again"
        )
    if stamp is not None:
        with suppress(OSError):
            stamp.touch()
