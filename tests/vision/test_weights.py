import hashlib

import pytest

from editval.support.errors import ModelError
from editval.vision import weights


def test_a_file_is_read_once_and_again_when_it_is_damaged_at_the_same_length(tmp_path, monkeypatch):
    monkeypatch.setattr(weights, "cached_assets_path", lambda *_: tmp_path)
    reads, real = [], weights.digest_file
    monkeypatch.setattr(weights, "digest_file", lambda path: reads.append(path) or real(path))
    (file := tmp_path / "model.safetensors").write_bytes(b"weights")
    published = hashlib.sha256(b"weights").hexdigest()
    weights.check_file(file, published)
    weights.check_file(file, published)
    assert len(reads) == 1
    (tmp_path / "new").write_bytes(b"weighty")
    (tmp_path / "new").replace(file)
    with pytest.raises(ModelError, match=r"model\.safetensors is damaged.*Delete"):
        weights.check_file(file, published)
