"""The bytes that each token of a language model stands for."""

import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from yomiato.core.errors import YomiatoError

UNKNOWN_BYTES = "\ufffd".encode()


class Vocabulary:
    """Each token's bytes, sorted so that the tokens with a prefix are adjacent. A special token has no bytes."""

    def __init__(self, token_bytes: Sequence[bytes]) -> None:
        self.token_bytes = token_bytes
        self._sorted_ids = np.array(sorted(range(len(token_bytes)), key=token_bytes.__getitem__))
        self._sorted_bytes = sorted(token_bytes)

    def find_tokens(self, prefix: bytes) -> np.ndarray:
        """Return the ids of the tokens that start with `prefix`."""
        # The byte FF does not occur in UTF-8, so it sorts after every continuation.
        start, end = (bisect_left(self._sorted_bytes, key) for key in (prefix, prefix + b"\xff"))
        return self._sorted_ids[start:end]


def read_vocabulary(tokenizer: Any, size: int) -> Vocabulary:
    """Decode the first `size` tokens of a byte-level or SentencePiece tokenizer of transformers."""
    decoder = json.dumps(json.loads(tokenizer.backend_tokenizer.to_str())["decoder"])
    if "WordPiece" in decoder or "BPEDecoder" in decoder:
        message = (
            "The model's tokenizer does not keep spaces. Use a model with a byte-level or SentencePiece one."
        )
        raise YomiatoError(message, "unsupported-tokenizer")
    decode_token = _decode_byte_level if "ByteLevel" in decoder else _decode_piece
    added_tokens = tokenizer.added_tokens_decoder
    token_bytes = [b""] * size
    for token, index in tokenizer.get_vocab().items():
        if index < size and index not in added_tokens:
            token_bytes[index] = decode_token(token)
        elif index < size and not added_tokens[index].special:
            token_bytes[index] = token.encode()
    if tokenizer.unk_token_id not in {None, tokenizer.eos_token_id, tokenizer.bos_token_id}:
        token_bytes[tokenizer.unk_token_id] = UNKNOWN_BYTES
    return Vocabulary(token_bytes)


def _decode_piece(token: str) -> bytes:
    if re.fullmatch(r"<0x[0-9A-F]{2}>", token):
        return bytes.fromhex(token[3:5])
    return token.replace("▁", " ").encode()


def _decode_byte_level(token: str) -> bytes:
    return token.translate(_build_byte_table()).encode("latin-1", "ignore")


@cache
def _build_byte_table() -> dict[int, int]:
    """Map U+0100 onwards to the bytes that are not printable in Latin-1, which byte-level tokenizers write so."""
    return dict(enumerate([*range(0x21), *range(0x7F, 0xA1), 0xAD], 0x100))
