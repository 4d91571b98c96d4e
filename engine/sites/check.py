"""How near a compressor comes, on the user's own sites, to the axioms that make NCD a metric."""

from typing import Any

import numpy as np

from pagekin.engine.measures.compressors import COMPRESSORS
from pagekin.engine.measures.ncd import threads_for
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.sites.gather import Site
from pagekin.kernels.threads import run_each

LARGEST_BREACH = 0.1


def check_compressor(sites: list[Site], options: Options) -> list[dict[str, Any]]:
    """A row for each property, with its breaches as shares of the size that they are about.

    Each site is tried with the next two. With fewer than three sites, their pages take part as well.
    """
    size_of = COMPRESSORS[options.compressor].size
    items = [Site(page.name, [page]) for site in sites for page in site.pages] if len(sites) < 3 else []
    items = sites + [item for item in items if item.pages[0].content]
    largest = max(sites, key=lambda site: len(site.joined()))
    jobs = threads_for(4 * len(largest.joined()), largest.name, options)
    sizes = np.empty((len(items), 5))

    with stage("check the compressor", len(items)) as advance:

        def compress(i: int) -> None:
            x, y, z = (items[(i + step) % len(items)].joined() for step in range(3))
            sizes[i] = size_of(x), size_of(x + x), size_of(x + y), size_of(y + x), size_of(x + z)
            advance(1)

        run_each(compress, len(items), jobs)
    x, xx, xy, yx, xz = sizes.T
    z, yz = np.roll(x, -2), np.roll(xy, -1)
    breaches = {
        ("idempotence", "C(xx) = C(x)"): np.abs(xx - x) / x,
        ("monotonicity", "C(xy) >= C(x)"): np.maximum(x - xy, 0) / x,
        ("symmetry", "C(xy) = C(yx)"): np.abs(xy - yx) / np.maximum(xy, yx),
        ("distributivity", "C(xy) + C(z) <= C(xz) + C(yz)"): np.maximum(xy + z - xz - yz, 0) / (xy + z),
    }
    return [
        {
            "property": name,
            "rule": rule,
            "cases": len(shares),
            "mean_breach": float(shares.mean()),
            "worst_breach": float(shares.max()),
            "holds": bool(shares.max() <= LARGEST_BREACH),
        }
        for (name, rule), shares in breaches.items()
    ]
