from itertools import product
from urllib.parse import urldefrag, urljoin

from pagekin.engine.urls.page_links import list_lengths, page_links


def test_an_address_is_resolved_against_each_page_that_has_it():
    pages = ("https://a.test/", "https://a.test/x/y?to=/z/", "https://a.test/x/w", "http://b.test/x/y/")
    addresses = ("n", "../n#part", "/n", "?page=2", "//c.test/n", "https://c.test/n?a=1&b=2", "./")
    for page, address, base in product(pages, addresses, ("", "/base/")):
        markup = f'<base href="{base}"><a href=" {address.replace("&", "&amp;")}">a</a><a href="#top">b</a>'
        (found,) = page_links(markup.encode(), page).listed
        assert found.url == urldefrag(urljoin(urljoin(page, base), address)).url


def test_links_are_listed_together_unless_they_are_in_running_text():
    markup = b"""<ul><li><a href=/1>One</a><li><a href=/2>Two</a><li><a>None</a></ul>
    <p><a href=/3>Alone</a></p><p>A long sentence that only mentions <b><a href=/4>it</a></b>.</p>"""
    lengths = list_lengths(page_links(markup, "https://a.test/").listed)
    assert {url[-1]: length for url, length in lengths.items()} == {"1": 2, "2": 2, "3": 1, "4": 0}


def test_a_breadcrumb_is_named_by_its_text_or_else_by_its_picture():
    markup = b"""<body class=has-breadcrumbs><a href=/menu>crumb</a><nav aria-label=BreadCrumb>
    <a href=/><i aria-hidden=true>#</i><img alt=Home></a><a href=/tea title=Other>Tea &amp; pots</a></nav>"""
    trail = page_links(markup, "https://a.test/tea/1").trail
    assert [(link.label, link.url[14:]) for link in trail] == [("Home", "/"), ("Tea & pots", "/tea")]
