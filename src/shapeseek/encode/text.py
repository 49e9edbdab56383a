"""Words to vectors in the space of SigLIP's pictures. Loaded only when words are searched for."""

import os
import string
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.encode.encoders import graph_file, is_quantised
from shapeseek.encode.hub import tokenizer_file
from shapeseek.encode.pretrained import NETWORKS
from shapeseek.encode.runtime import open_session

_LENGTH, _END = 64, 1
# SigLIP was trained on lower-case text with no punctuation.
_NO_PUNCTUATION = str.maketrans(string.punctuation, " " * len(string.punctuation), "'")


class TextEncoder:
    def __init__(self, precision: str = "int8") -> None:
        from tokenizers import Tokenizer

        checkpoint = NETWORKS["siglip"].checkpoint
        self._tokenizer = Tokenizer.from_file(str(tokenizer_file(checkpoint)))
        self._session = open_session(graph_file(checkpoint, "siglip_text", is_quantised(precision)))

    def token_ids(self, text: str) -> list[int]:
        plain = " ".join(text.encode(errors="ignore").decode().lower().translate(_NO_PUNCTUATION).split())
        ids: list[int] = self._tokenizer.encode(plain, add_special_tokens=False).ids[: _LENGTH - 1]
        return ids + [_END] * (_LENGTH - len(ids))

    def encode(self, texts: Sequence[str]) -> Array:
        """(texts, dimensions) unit vectors."""
        feeds = [{"ids": np.array([self.token_ids(text)], np.float32)} for text in texts]
        with ThreadPoolExecutor(min(len(feeds), os.cpu_count() or 1)) as pool:
            return unit(np.vstack(list(pool.map(lambda feed: self._session.run(None, feed)[0], feeds))))
