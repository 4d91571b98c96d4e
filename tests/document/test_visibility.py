import pytest

from tests.document.writing.samples import written

PROSE = "Some words that a reader came for. " * 8


@pytest.mark.parametrize(
    "part",
    [
        "<p hidden>gone</p>",
        '<p style="color:red; DISPLAY : None !important">gone</p>',
        '<p style="visibility:hidden">gone</p>',
        '<p class="a hidden">gone</p>',
        "<dialog>gone</dialog>",
        "<div popover id=a>gone</div><a href=#a></a>",
        '<div class="modal fade" id=a style="display:none">gone</div><i data-target=#a></i>',
        "<noscript><p>gone</p></noscript>",
        "<video><p>gone</p></video><canvas>gone</canvas><object>gone</object><progress>gone</progress>",
        "<template><p>gone</p></template><select><option>gone</select>",
        '<p class="d-md-none">gone</p><p class="lg:hidden">gone</p><p class="visible-xs">gone</p>',
        '<span class="sr-only">gone</span><span class="screen-reader-text">gone</span>',
        '<h2><a href="#a">¶</a></h2><a class="headerlink" href="/b#a">#</a>',
    ],
)
def test_what_a_reader_does_not_see_is_left_out(part):
    assert written(f"<p>{PROSE}</p>{part}") == PROSE.strip()


@pytest.mark.parametrize(
    "part",
    [
        "<details><summary></summary>kept</details>",
        "<dialog open>kept</dialog>",
        "<p hidden=until-found>kept</p>",
        "<p role=tabpanel hidden>kept</p>",
        '<p class="tab-pane" style="display:none">kept</p>',
        '<div class="myAccordion"><div class="hidden">kept</div></div>',
        "<button aria-controls=x1></button><p id=x1 hidden>kept</p>",
        f"<h3>Why?</h3><div hidden>kept{' and more' * 15}</div>",
        '<div hidden id="S:0">kept</div>',
        '<p class="hidden md:block">kept</p>',
        '<p class="hidden-xs overflow-hidden" aria-hidden=true>kept</p>',
        '<p style="display:none;display:block">kept</p>',
        '<p style="--display:none;background:url(display:none)">kept</p>',
        "<template shadowrootmode=open>kept</template>",
        '<h2><a href="#a">kept</a></h2>',
    ],
)
def test_what_a_reader_reaches_stays(part):
    assert "kept" in written(f"<p>{PROSE}</p>{part}")


@pytest.mark.parametrize("wrapper", ["noscript", "object", "div hidden", 'body style="display:none"'])
def test_a_hidden_part_that_is_the_page_stays(wrapper):
    assert (
        written(f"<{wrapper}><p>{PROSE}<p hidden>gone".replace("<noscript", "<body><noscript"))
        == PROSE.strip()
    )


def test_neither_a_notice_nor_data_is_the_page():
    assert (
        written(f'<body><noscript>Turn on scripts</noscript><div hidden>{{"a": "{PROSE}"}}</div><p>a') == "a"
    )
