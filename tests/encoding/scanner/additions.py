"""Markup in the manner of what archives, consent tools, chat widgets and extensions add to a page."""


def panel(prefix, links=1):
    rows = "".join(
        f'<div class="{prefix}-{word}"><h3 class="{prefix}-{word}-name">{word}</h3>'
        f'<label class="{prefix}-{word}-switch"><input type="checkbox"></label></div>'
        for word in ("needed", "counting", "adverts", "media", "other")
    )
    policies = "<a href=/policy>Policy</a>" * links
    return f'<h2>Your choices</h2>{rows}{policies}<button class="{prefix}-ok">OK</button>'


TOOLBAR = (
    '<form class="u"><input type="text"></form><table><tr class="m"><td class="b"><a href="/1">Jan</a></td>'
    '<td class="c">Feb</td><td class="f"><a href="/3">Mar</a></td></tr></table><a href="#x">x</a>'
)
# Put just after `<body>`.
LEADING = {
    "wayback": f'<div id="wm-ipp-base" style="display:none"><div id="wm-ipp">{TOOLBAR}</div></div>'
    '<div id="wm-ipp-print">The archive</div>',
    "archive-it": f'<div id="wm-disclaim">You are viewing an archived page. {TOOLBAR}</div>',
    "pywb": f'<div id="_wb_frame_top_banner">{TOOLBAR}</div>',
    "a search engine's cache": f'<div id="bN015htcoyT__cache-hdr"><span>A snapshot</span>{TOOLBAR}</div>',
    "an unknown bar": f'<div class="zq" style="position: fixed; top: 0">{TOOLBAR}</div>',
    "cookiebot": f'<div id="CybotCookiebotDialog">{panel("cb", 9)}</div>',
    "a dialog in a wrapper": f'<div class="zq-host"><div role="dialog">{panel("zq", 4)}</div></div>',
}
# Put just before `</body>`.
TRAILING = {
    "onetrust": f'<div id="onetrust-consent-sdk"><div class="shade"></div><div>{panel("ot", 5)}</div></div>',
    "a cookie notice": f'<div class="cookie-notice is-shown">{panel("cn", 3)}</div>',
    "a modal": f'<section class="zq" aria-modal="true"><h1>Welcome</h1>{panel("zq", 4)}</section>',
    "a dialog element": f"<dialog open>{panel('zq', 4)}</dialog>",
    "a chat widget": '<div id="intercom-container"><div class="app"><iframe src="/c"></iframe></div></div>',
    "a floating frame": '<iframe title="Help" style="z-index: 2147483000" src="/c"></iframe>',
    "an extension": "<grammarly-desktop-integration></grammarly-desktop-integration>",
}
# These have no sign of their own, so they are known only once the page has had its main part or its footer.
UNSIGNED = {
    "an unknown widget": f'<div id="zq">{panel("zq")}</div>',
    "an unknown extension": '<zq-sidebar><div class="zq-a"><div class="zq-b"></div></div></zq-sidebar>',
}


def added_to(page, name):
    """`page` needs no `<body>` or `</body>`."""
    lower = page.lower()
    if name in LEADING:
        at = lower.find(">", lower.find("<body")) + 1 if "<body" in lower else 0
    else:
        at = lower.rfind("</body") if "</body" in lower else len(page)
    return page[:at] + (LEADING | TRAILING | UNSIGNED)[name] + page[at:]
