"""What a template's pages showed, as a rule stores it: compressed, in base64.

That is a line of JSON, with the format's version, the counts and the slots of metadata, and then the
arrays of the evidence, little-endian.
"""

import base64
import json
import zlib
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.extraction.scorer.evidence import Evidence
from pagekin.engine.extraction.scorer.weighing import FACTS
from pagekin.engine.settings.errors import UsageError

VERSION = 1
MOST_BYTES = 1 << 20


class Knowledge(NamedTuple):
    evidence: Evidence | None = None
    slots: dict[str, Any] | None = None
    choices: Mapping[int, bytes] = MappingProxyType({})  # As a `Rule` has them.


NOTHING_KNOWN = Knowledge()


def packed(evidence: Evidence, slots: dict[str, Any]) -> str:
    paths, facts, best, texts, repeats, pages = evidence
    header = json.dumps([VERSION, len(paths), len(texts), best, pages, slots]).encode()
    arrays = (paths.astype("<i4"), texts.astype("<i4"), facts, repeats)
    return base64.b64encode(
        zlib.compress(b"".join([header, b"\n", *map(np.ndarray.tobytes, arrays)]), 1)
    ).decode()


def unpacked(stored: str) -> Knowledge:
    if not stored:
        return NOTHING_KNOWN
    try:
        unzipper = zlib.decompressobj()
        header, _, data = unzipper.decompress(base64.b64decode(stored), MOST_BYTES).partition(b"\n")
        version, paths, texts, best, pages, slots = json.loads(header)
        if version != VERSION:
            raise ValueError("a later release wrote it")
        is_whole = unzipper.eof and len(data) == (4 + FACTS) * paths + 5 * texts and isinstance(slots, dict)
        if not (is_whole and 0 <= best < paths and texts >= 0 and 1 < pages < 256):
            raise ValueError("it is damaged")
        keys = np.frombuffer(data, "<i4", paths + texts).astype(np.int32)
        facts = np.frombuffer(data, np.uint8, offset=keys.nbytes).copy()
        of_paths, repeats = facts[: FACTS * paths].reshape(-1, FACTS), facts[FACTS * paths :]
        return Knowledge(
            Evidence(keys[:paths], of_paths, int(best), keys[paths:], repeats, int(pages)), slots
        )
    except (ValueError, TypeError, RecursionError, zlib.error) as error:
        raise UsageError(
            f"cannot use the evidence of a text rule ({error}); delete that rule, and it is learned again"
        ) from None
