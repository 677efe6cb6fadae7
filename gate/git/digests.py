"""SHA-256 digests of files and folders, which neither Git LFS nor a checkout's line ends change."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import Thread

import msgspec

from gate.errors import GateError
from gate.git.repository import CannotTell, Repository, literal

POINTER_BYTES = 1024
LITTER = frozenset({".git", ".cache", "__pycache__", ".DS_Store", "Thumbs.db"})
_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize \d+(?:\r?\n)?"
)
_CHUNK = 1 << 20


def file_digest(path: Path, *, lf: bool = False, start: int = 0) -> str:
    """Of the bytes on disk, from `start` on. `lf` undoes CRLF line ends."""
    state = path.stat()
    if not path.is_file():
        raise GateError(f"{path}: not a regular file, so it has no digest.")
    stamp = (state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    return _hash(path.resolve(), stamp, lf and _has_crlf(path), start)


def matches(path: Path, digest: str) -> bool:
    return any(file_digest(path, lf=lf) == digest for lf in (False, True))


def bytes_digest(data: bytes) -> str:
    import hashlib

    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def value_digest(value: object) -> str:
    """Of anything that JSON can hold, whatever the order of its keys."""
    return bytes_digest(msgspec.json.encode(value, order="sorted"))


def pin(path: Path, *, lf: bool = False) -> str:
    """What `provenance: datasets:` says of a file or folder: its digest as git stores it.

    A folder's digest is that of the lines which `sha256sum` prints for its files, in order of name.
    `lf` undoes all CRLF line ends, and not only those that a checkout made.
    """
    files = members(path)
    crlf = set(files) if lf else converted(path, files)

    def stored(file: Path) -> str:
        return pointed(file) or file_digest(file, lf=file in crlf)

    if not path.is_dir():
        return f"sha256:{stored(path)}"
    names = [unicodedata.normalize("NFC", file.relative_to(path).as_posix()) for file in files]
    lines = sorted(zip(map(os.fsencode, names), in_threads(stored, files), strict=True))
    listed = b"".join(b"%s  %s\n" % (digest.encode(), name.replace(b"\n", b"\0")) for name, digest in lines)
    return bytes_digest(listed)


def members(path: Path) -> list[Path]:
    """The file itself, or all the files under a folder but for what tools leave there."""
    if not path.is_dir():
        return [path]
    files = []
    for entry in sorted(path.iterdir()):
        if entry.is_symlink() and entry.is_dir():
            raise GateError(f"{entry}: a link to a folder has no digest. Pin the folder that it leads to.")
        if entry.name not in LITTER:
            files += members(entry)
    return files


def lfs_object(data: bytes) -> str | None:
    """The digest of the object, if these bytes are a Git LFS pointer."""
    found = _POINTER.fullmatch(data)
    return found[1].decode() if found else None


def pointed(path: Path) -> str | None:
    return lfs_object(path.read_bytes()) if path.is_file() and path.stat().st_size < POINTER_BYTES else None


def in_threads(digest: Callable[[Path], str], files: Iterable[Path]) -> list[str]:
    """Threads pay only for large files: hashlib frees the interpreter while it works."""
    files = list(files)
    if len(files) < 2 or sum(file.stat().st_size for file in files) < len(files) * _CHUNK:
        return [digest(file) for file in files]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(digest, files))


@contextmanager
def prefetched(paths: Iterable[Path]) -> Iterator[None]:
    """Hash large files on another core while the block runs. Whoever asks for a digest later meets any error."""

    def hash_all(files: list[Path]) -> None:
        with suppress(OSError, GateError):
            for file in files:
                file_digest(file, lf=True)

    large = [path for path in paths if path.stat().st_size > 4 * _CHUNK]
    thread = Thread(target=hash_all, args=(large,), daemon=True)
    thread.start()
    yield
    thread.join()


@cache
def _hash(path: Path, _stamp: tuple[int, ...], lf: bool, start: int) -> str:
    import hashlib

    digest = hashlib.sha256()
    with path.open("rb") as stream:
        stream.seek(start)
        while chunk := stream.read(_CHUNK):
            digest.update((chunk + stream.readline()).replace(b"\r\n", b"\n") if lf else chunk)
    return digest.hexdigest()


def _has_crlf(path: Path) -> bool:
    """A checkout converts every line of a text file or none, so the first line tells."""
    with path.open("rb") as stream:
        return b"\0" not in stream.peek()[:8000] and stream.readline(64 * _CHUNK).endswith(b"\r\n")


def converted(path: Path, files: list[Path]) -> set[Path]:
    """The files that git stores with LF and has checked out with CRLF."""
    suspects = [file for file in files if file.is_file() and _has_crlf(file)]
    if not suspects:
        return set()
    try:
        repository = Repository.holding(path)
        listed = repository.fields("ls-files", "--eol", "-z", "--", literal(repository.name(path) or "."))
    except CannotTell:
        return set()
    names = {entry.split("\t", 1)[1] for entry in listed if entry.split()[:2] == ["i/lf", "w/crlf"]}
    return {file for file in suspects if repository.name(file) in names}
