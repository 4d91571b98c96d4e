import pytest

import pagekin
from pagekin.cli.main import main
from tests.store.crawls import write_lines

TEXT = "<p>" + "Words of an ordinary page. " * 40 + "</p>"


def page(title, body=TEXT):
    return f"<html><head><title>{title}</title></head><body>{body}</body></html>"


@pytest.mark.parametrize(
    ("markup", "note"),
    [
        (page("404 Not Found", "<h1>Not Found</h1>"), "error"),
        (page("Page not found &#8211; My blog"), "error"),
        (page("Shop | 404"), "error"),
        (page("502 Bad Gateway"), "error"),
        (page("Error 503: Service Unavailable"), "error"),
        (page("How to fix a 404 error"), ""),
        (page("Fortune 500 companies"), ""),
        (page("Error handling - The manual"), ""),
        (page("Just a moment...", "<div class=wait></div>"), "challenge"),
        (page("shop.example", "<div class=g-recaptcha></div>"), "challenge"),
        (page("Write to us", f"{TEXT}<div class=g-recaptcha></div>"), ""),
        ('<meta http-equiv="refresh" content="0; URL=/new"><a href="/new">Here</a>', "redirect"),
        ('<meta http-equiv="refresh" content="30"><p>A dashboard</p>', ""),
        (page("", '<script>window.location.href = "/new"</script>'), "redirect"),
        (page("", '<script>if (location.href == "/") show()</script><p>Hi</p>'), ""),
        (page("301 Moved Permanently", "<h1>Moved</h1>"), "redirect"),
        (page("App", '<div id="app"></div><script src="/app.js"></script>'), "shell"),
    ],
)
def test_notes(markup, note):
    assert pagekin.cluster([markup] * 2).templates["note"].tolist() == [note]


def test_one_odd_title_does_not_mark_a_template():
    templates = pagekin.cluster([page(title) for title in ("Ash", "Not found", "Ash", "Elm")]).templates
    assert templates["note"].tolist() == [""]
    assert templates["titles"].tolist() == [["Ash", "Not found", "Elm"]]


def test_the_summary_counts_such_pages_in_templates_or_not(tmp_path, capsys):
    rows = [{"html": page("Oops"), "status": 500}] * 3
    rows += [{"html": page("App", '<div class="app"></div><script src="/app.js"></script>'), "status": 200}]
    assert main(["cluster", str(write_lines(tmp_path / "crawl.jsonl", rows))]) == 0
    assert "Not content: 3 error pages, 1 empty shell" in capsys.readouterr().err
