"""What travels to and from the worker in `vlm.py`. Nothing here needs torch."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from huggingface_hub import cached_assets_path, hf_hub_download, snapshot_download

from editval.support.errors import InputError, ModelError
from editval.support.fingerprint import digest_file, digest_json

#: The files of a folder that loading reads. A trainer's optimiser state, which is larger, is not among them.
_LOADED = (".safetensors", ".bin", ".json", ".jinja", ".txt", ".model", ".py")


class Prompt(NamedTuple):
    text: str
    #: Files. The last is the output that is judged.
    pictures: tuple[bytes, ...]
    pictures_first: bool


class Job(NamedTuple):
    keys: Sequence[str]
    prompts: Sequence[Prompt]
    #: The one-word answers to weigh. With none, the model writes a reply.
    choices: Sequence[str]
    max_tokens: int
    temperature: float


class Said(NamedTuple):
    text: str = ""
    cut_off: bool = False
    #: Of each choice.
    logprobs: Mapping[str, float] = {}
    error: str = ""


class Checkpoint(NamedTuple):
    """A model or an adapter: on the Hub with its commit as the revision, or in a folder with a digest of its files."""

    name: str
    revision: str
    folder: Path | None = None

    @classmethod
    def find(cls, given: str, config: str) -> Self:
        """`given` is a folder, ORG/NAME or ORG/NAME@REVISION. Only its file `config` is downloaded."""
        if (folder := Path(given).expanduser()).is_dir():
            if not (folder / config).is_file():
                raise InputError(f"{given} has no {config}; a model goes in --judge-model, an adapter in --judge-lora")
            return cls(folder.resolve().name, _folder_digest(folder), folder.resolve())
        name, _, revision = given.partition("@")
        if name.count("/") != 1 or name.startswith((".", "/", "~")):
            raise InputError(f"{given} is no folder, and no ORG/NAME on the Hub. A server's model needs --judge-url")
        try:
            return cls(name, Path(hf_hub_download(name, config, revision=revision or None)).parent.name)
        except Exception as error:  # the hub client raises many unrelated types
            cause = next(filter(None, str(error).splitlines()), type(error).__name__)
            raise ModelError(f"{given} is no folder, and its {config} cannot be had from the Hub: {cause}") from error

    @property
    def place(self) -> str:
        return str(self.folder or self.name)

    def files(self) -> Path:
        """For a library that takes no revision."""
        source = self.checked_source()
        return self.folder or Path(snapshot_download(self.name, revision=source["revision"]))

    def checked_source(self) -> dict[str, str]:
        """The arguments for `from_pretrained`. A folder may have changed since, or be another on a Ray node."""
        if self.folder and not (self.folder.is_dir() and _folder_digest(self.folder) == self.revision):
            raise ModelError(f"{self.folder} is not on this machine, or has changed since the judge was made")
        return {} if self.folder else {"revision": self.revision}


def _folder_digest(folder: Path) -> str:
    files = (path for path in folder.iterdir() if path.suffix in _LOADED and path.is_file())
    return digest_json({path.name: _remembered_digest(path.resolve()) for path in files})


def _remembered_digest(path: Path) -> str:
    """A file is read again only when its place, size or time has changed."""
    state = path.stat()
    stamp = digest_json([str(path), state.st_size, state.st_mtime_ns, state.st_ctime_ns])
    with suppress(OSError):
        if known := (cached_assets_path("editval", "digests") / stamp).read_text():
            return known
    digest = digest_file(path)
    with suppress(OSError):
        (cached_assets_path("editval", "digests") / stamp).write_text(digest)
    return digest
