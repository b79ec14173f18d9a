"""Data sets and files of the Hugging Face Hub. Its libraries are imported only for a download."""

import re
from pathlib import Path

from editval.benchmarks.arrow_files import NEEDS_EXTRA, choose_split
from editval.store import atomic
from editval.store.downloads import FetchError
from editval.store.location import cache_dir
from editval.support.errors import InputError
from editval.support.events import log
from editval.support.fingerprint import digest_json

PREFIX = "hf:"
_SPELLING = re.compile(
    r"hf:(?P<repo>\w[\w.-]*/[\w.-]+)(?:/(?P<config>[^@:/]+))?(?:@(?P<revision>[^:]+))?(?::(?P<split>.+))?"
)
_REMEDY = "Set HF_ENDPOINT to a mirror, run `hf auth login` if it is private or gated, or give a local copy with"


def is_named(source: str) -> bool:
    return source.startswith(PREFIX)


def _parse(source: str) -> re.Match[str]:
    if (match := _SPELLING.fullmatch(source)) is None:
        raise InputError(f"{source} does not name a Hub data set; write hf:ORG/NAME[/CONFIG][@REVISION][:SPLIT]")
    return match


def split_files(source: str) -> list[Path]:
    """The Arrow files of a split. Once downloaded, it needs no network and stays as it is between commands."""
    index = _index(source)
    if index.is_file() and not Path(_parse(source)["repo"]).is_dir():  # `datasets` takes such a folder for the data set
        files = [Path(line) for line in index.read_text(encoding="utf-8").splitlines()]
        if files and all(file.is_file() for file in files):
            log.info(f"Using the downloaded copy of {source}; `editval fetch` with the same options updates it")
            return files
    return download_split(source)


def download_split(source: str) -> list[Path]:
    repo, config, revision, asked = _parse(source).groups()
    try:
        import datasets
    except ImportError as error:
        raise InputError(f"{source} {NEEDS_EXTRA}") from error
    try:
        builder = datasets.load_dataset_builder(repo, config, revision=revision)
        files = {str(name): list(urls) for name, urls in (builder.config.data_files or {}).items()}
        name = source.removesuffix(f":{asked}")
        split = choose_split(list(files or builder.info.splits), asked, name)
        # Asked for one split, `datasets` still downloads all, and a training split can be a hundred times larger.
        only = {split: files[split]} if len(files) > 1 else None
        data = datasets.load_dataset(
            repo, config, revision=revision, split=split, data_files=only, verification_mode="no_checks"
        )
    except InputError:
        raise
    except Exception as error:  # its errors have no common class
        raise _failure(f"{source} could not be loaded", error, "--edits") from error
    paths = [Path(file["filename"]).absolute() for file in data.cache_files]
    atomic.write_text(_index(source), "".join(f"{path}\n" for path in paths))
    return paths


def download_file(repo: str, name: str, option: str) -> Path:
    """One file of a data set's repository, from the Hub's cache if it is there. `option` takes a local copy."""
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(repo, name, repo_type="dataset")
        path = cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repo, name, repo_type="dataset")
    except Exception as error:
        raise _failure(f"{name} of hf:{repo} could not be downloaded", error, option) from error
    return Path(path)


def _index(source: str) -> Path:
    """Where the paths of a downloaded split's files are noted."""
    return cache_dir() / "hub" / f"{digest_json(source)[:32]}.txt"


def _failure(problem: str, error: Exception, option: str) -> FetchError:
    return FetchError(f"{problem}: {' '.join(str(error).split())[:400] or type(error).__name__}\n{_REMEDY} {option}.")
