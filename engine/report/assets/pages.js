// Pages: a line for one, and the lists of those that are in no template.

const PAGES_AT_ONCE = 50;

// `host` is left off the URL where the card has already said it.
function pageLine({ url, id }, host, ...more) {
  const address = readable(url).replace(/^https?:\/\//i, "");
  const text = host && address.startsWith(`${host}/`) ? address.slice(host.length) : address;
  const link = { href: url, target: "_blank", rel: "noopener noreferrer" };
  const isLink = /^https?:\/\//i.test(url) && url.length < data.longest;
  const ofUrl = [isLink ? html("a", link, text) : html("span", {}, url), copyButton(url, "URL")];
  const ofId = [html("span", { class: url ? "muted" : "" }, id), copyButton(id, "id")];
  return html(
    "div",
    { class: "page" },
    url && html("p", { class: "value" }, ofUrl),
    id && html("p", { class: url ? "value id" : "value" }, ofId),
    ...more,
  );
}

function unclusteredRow(page) {
  const { title, note, nearest, score } = page;
  const about = (title || note) && html("p", {}, noteTag(note), " ", html("bdi", {}, title));
  const near = nearest
    ? placeLink(`template-${nearest.id}`, { class: "near" }, nameplate(nearest), html("b", {}, score.toFixed(2)))
    : muted("No template is at all like it");
  return html("div", { class: "row" }, pageLine(page, "", about), near);
}

const unusableRow = (page) =>
  html("div", { class: "row" }, pageLine(page), html("p", {}, `${page.reason} `, muted(`(${page.status})`)));

function strayList(pages, columns, draw, range) {
  const head = html(
    "div",
    { class: "row head" },
    columns.map((name) => html("h4", {}, name)),
  );
  return html("div", { class: "panel" }, head, rangedList(pages, draw, PAGES_AT_ONCE, range));
}

function reasonList(heading, reasons) {
  const row = ([code, words, count]) =>
    html("p", { class: "reason" }, html("b", {}, number(count)), html("span", {}, `${words} `, muted(`(${code})`)));
  return reasons.length > 0 && html("div", { class: "panel" }, html("h2", {}, heading), reasons.map(row));
}

const unlisted = (listed, count) =>
  listed.length < count &&
  notice(
    `To keep this file small, ${number(listed.length)} of ${number(count)} are listed. `,
    "The others are found by their whole URL, and the table of pages has them all.",
  );

const unclusteredView = (pages, range) => [
  html("p", { class: "muted" }, "Too few pages are like these. A score is against the template's representative."),
  unlisted(unclusteredPages, data.unclustered),
  strayList(pages, ["Page", "Nearest template, and score"], unclusteredRow, range),
];

const unusableView = (pages, range) => [
  reasonList(
    "Why pages could not be used",
    Object.entries(data.reasons).map((reason) => reason.flat()),
  ),
  unlisted(unusablePages, data.unusable),
  strayList(pages, ["Page", "Reason"], unusableRow, range),
];

const skippedView = () => [reasonList("Records that are not pages, and have no row", data.skipped)];
