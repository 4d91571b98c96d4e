"""The words that mean something in a class name or an id."""

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import byte_at
from pagekin.engine.encoding.scanner.keys import SLOT_MASK, name_key, one_probe_table
from pagekin.engine.encoding.scanner.tokenizer import CASE_BIT, is_letter
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

STATE, UTILITY, GENERATED, PAIRED, MARGIN, EDGE = (1 << bit for bit in range(6))
GENERATOR, FOOT, VENDOR, SERVICE, TOPIC, FURNITURE, STATES_TYPE = (1 << bit for bit in range(6, 13))
_SPACING = " ".join(box + side for box in "mp" for side in ("", *"trblxyse"))
WORDS = {
    STATE: "active alt current disabled even first has hidden is last no odd open selected",
    UTILITY: f"""absolute bg block clearfix col d flex float font gap grid h items justify max min pull
        relative text u w {_SPACING}""",
    GENERATED: "astro css jsx sc svelte",  # Prefixes that CSS-in-JS libraries put before a hash.
    GENERATOR: "emotion framer ng",  # The same, under the rule for build hashes.
    PAIRED: "sc",  # styled-components follows its class with a bare hash.
    MARGIN: "ad ads comment comments masthead menu modal nav navbar navigation popup related respond review "
    "reviews share sidebar social topbar widget",
    EDGE: "footer header",  # A margin of the page, unless it belongs to an article.
    FOOT: "footer",
    STATES_TYPE: "action controller itemtype template type",  # As in `node-type-recipe`, a type follows.
    # The rest tell markup that others add. These name nothing else:
    VENDOR: """cmplz cookiebot didomi disclaim grammarly iubenda ipp lastpass livechat onetrust osano tawk
        termly tidio truste usercentrics wayback zopim""",
    # These also name pages' own parts, so they count only at the top level or beside a word of furniture:
    SERVICE: "ccpa chat cky cmp consent cookie cookies crisp drift gdpr intercom messenger wb wm",
    TOPIC: "archived cache extension privacy snapshot",  # These count only beside such a word.
    FURNITURE: "banner bar dialog hdr launcher modal notice overlay popup toolbar widget",
}
_NAMES = ("", *sorted({word for words in WORDS.values() for word in words.split()}))
_MEANINGS = np.array([sum(bit for bit, words in WORDS.items() if name in words.split()) for name in _NAMES])
_KEYS, _SLOTS, _SHIFT = one_probe_table(_NAMES)


@loop
def meaning_of(text: Bytes, start: int, stop: int) -> int:
    key = name_key(text, start, stop)
    word = _SLOTS[key >> _SHIFT & SLOT_MASK]
    return int(_MEANINGS[word]) if _KEYS[word] == key else 0


@inline
def is_small(byte: int) -> bool:
    return is_letter(byte) and byte & CASE_BIT != 0


@inline
def next_word(text: Bytes, at: int, stop: int) -> tuple[int, int]:
    """Where it starts and ends, which may be at the capital that starts another. Empty if there is none."""
    while at < stop and not is_letter(byte_at(text, at)):
        at += 1
    start, at = at, min(at + 1, stop)
    while at < stop and is_letter(byte_at(text, at)):
        if at + 1 < stop and not is_small(byte_at(text, at)) and is_small(byte_at(text, at + 1)):
            break
        at += 1
    return start, at


@loop
def meaning_of_words(text: Bytes, at: int, stop: int) -> int:
    """The meanings of all the words in a name such as `site-header` or `BVReviewList`, together."""
    meanings = 0
    while at < stop:
        start, at = next_word(text, at, stop)
        meanings |= meaning_of(text, start, at)
    return meanings
