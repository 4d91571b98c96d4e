import pytest

from pagekin.engine.templates.url_patterns import url_patterns

NAMES = ["ash", "birch", "cedar", "elm", "fir", "larch", "oak", "pine", "rowan", "yew"]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["/day/1", "/day/22", "/day/333#top"], {"/day/{n}": 3}),
        (["/day/7"], {"/day/{n}": 1}),
        (["", "/"], {"/": 2}),
        (["/about"], {"/about": 1}),
        (["/tag/ash/", "/tag/elm/"], {"/tag/{slug}/": 2}),
        (["/p/ash.html", "/p/top-10.html"], {"/p/{slug}.html": 2}),
        (["/std/struct.Vec.html", "/std/struct.Box.html"], {"/std/struct.{slug}.html": 2}),
        (
            [f"/{kind}.{name}.html" for kind in ("fn", "macro") for name in NAMES],
            {"/fn.{slug}.html": 10, "/macro.{slug}.html": 10},
        ),
        ([f"/{name}-members.html" for name in NAMES], {"/{slug}-members.html": 10}),
        ([f"/Category:{name}" for name in NAMES], {"/Category:{slug}": 10}),
        ([f"/{'how-to-' * (i < 4)}{name}" for i, name in enumerate(NAMES)], {"/{slug}": 10}),
        (["/v2/item-1.html", "/v2/item-22.html"], {"/v2/item-{n}.html": 2}),
        (["/a/1", "/a/2", "/b/3", "/b/4", "/b/5"], {"/b/{n}": 3, "/a/{n}": 2}),
        ([f"/c/{name}" for name in [*NAMES, "oak", "oak"]], {"/c/{slug}": 12}),
        (["/o/123e4567-e89b-12d3-a456-426614174000", "/o/5d41402abc4b2a76"], {"/o/{id}": 2}),
        (["/i?id=1&do=view", "/i?do=view&id=2", "/i"], {"/i?do=view&id={n}": 2, "/i": 1}),
        (["/s?q=ash", "/s?q=elm", "/s?12", "/s?"], {"/s?q={value}": 2, "/s": 1, "/s?{n}": 1}),
        (["/%E6%A0%87%E7%AD%BE/1", "/%E6%A0%87%E7%AD%BE/2"], {"/标签/{n}": 2}),
    ],
)
def test_patterns(paths, expected):
    assert url_patterns(f"https://a.example{path}" for path in paths) == list(expected.items())


def test_every_url_is_counted_however_odd():
    urls = ["http://[bad", "javascript:alert(1)", "%", "?=&&=", "/" * 5000, "a\nb", "\ud800", None, ""]
    assert sum(count for _, count in url_patterns(urls)) == 7
