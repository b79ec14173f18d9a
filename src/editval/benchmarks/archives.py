"""Unpacking one folder of a tar file that came from elsewhere."""

import tarfile
from pathlib import Path, PurePosixPath

from editval.store import atomic
from editval.support.errors import InputError
from editval.support.names import file_name

MAX_FILES = 100_000
MAX_FILE_MIB = 256
MAX_TOTAL_MIB = 8 * 1024


def unpack_folder(archive: Path, name: str, into: Path) -> None:
    """Copy what lies under the archive's folder `name`, wherever that is, to `into`.

    Only plain files with plain names are taken, so no link, device or `..` can lead out of `into`.
    """
    taken = total = 0
    try:
        with tarfile.open(archive) as tar:
            for count, member in enumerate(tar, start=1):
                total += member.size
                if count > MAX_FILES or member.size > MAX_FILE_MIB * 2**20 or total > MAX_TOTAL_MIB * 2**20:
                    limits = f"{MAX_FILES:,} files, {MAX_FILE_MIB} MiB a file and {MAX_TOTAL_MIB // 1024} GiB in all"
                    raise InputError(f"{archive} is over the limits of {limits}")
                parts = PurePosixPath(member.name).parts
                inside = parts[parts.index(name) + 1 :] if name in parts else ()
                is_plain = member.isfile() and inside and all(file_name(part) == part for part in inside)
                if is_plain and (content := tar.extractfile(member)):
                    atomic.write_bytes(into.joinpath(*inside), content.read())
                    taken += 1
    except (tarfile.TarError, EOFError, OSError) as error:
        raise InputError(f"cannot unpack {archive}: {' '.join(str(error).split())}") from error
    if not taken:
        raise InputError(f"{archive} has no folder called {name}")
