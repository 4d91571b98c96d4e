"""Pages that are neither hub nor content: logins, carts, forms, errors and shells."""

import numpy as np

from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.hubs.own_parts import Own
from pagekin.engine.hubs.surroundings import Surroundings
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.templates.notes import LITTLE_TEXT, note_of_page, purpose_by_title, title_of
from pagekin.kernels.arrays import Bools

FEW_HEADLINES = 3


def other_pages(corpus: Corpus, around: Surroundings) -> Bools:
    others = by_markup(corpus, around)
    # A manual has pages called "Checkout" too, and they have much to say.
    terse = (around.own[:, Own.PROSE] + around.own[:, Own.CODE] < LITTLE_TEXT) | (
        around.own[:, Own.EDITED_TEXT] > 0
    )
    for row in corpus.usable[~others[corpus.usable]].tolist():
        others[row] = bool(
            note_of_page(corpus, row) or (terse[row] and purpose_by_title(title_of(corpus, row)))
        )
    return others


def by_markup(corpus: Corpus, around: Surroundings) -> Bools:
    own, counts = around.own.T, corpus.array("hub_counts").T
    text, shown = own[Own.TEXT], own[Own.TEXT] + own[Own.LINK_TEXT]
    bare = (text < LITTLE_TEXT) & (own[Own.LONGEST_LIST] < FEW_HEADLINES)
    # Where the frame is not known, a password field may be that of a login box on every page.
    login = (
        (own[Own.PASSWORDS] > 0)
        & bare
        & (around.has_frame | ((text > 0) & (own[Own.PROSE] < LITTLE_TEXT / 3)))
    )
    # A post may be little more than its photo and the form for comments.
    wordless = own[Own.PROSE] + own[Own.CODE] + own[Own.LINKED_IMAGES] + counts[Count.PHOTOS] == 0
    form = around.has_frame & (own[Own.FIELDS] >= 3) & bare & wordless
    editor = (own[Own.TEXT_BOXES] == 1) & (own[Own.EDITED_TEXT] > shown / 2) & (own[Own.LINKED_IMAGES] == 0)
    only_frame = (shown + own[Own.LINKED_IMAGES] == 0) & (counts[Count.PHOTOS] == 0)
    only_frame &= around.has_frame & (
        counts[Count.LONG_LINKS] + counts[Count.LONG_PARAGRAPHS] < FEW_HEADLINES
    )
    # A class such as `has-cart` may wrap every page of a shop.
    cart, sites = around.has_frame & (own[Own.CART_TEXT] > 0.8 * shown), around.sites + 1
    cart &= (2 * np.bincount(sites, cart) < np.bincount(sites))[sites]
    return np.asarray(login | form | editor | only_frame | cart)
