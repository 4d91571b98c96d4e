// The header, and searching, sorting and paging the cards.

const CARDS_AT_ONCE = 24;
const collator = new Intl.Collator("en", { numeric: true });
const ORDERS = {
  largest: (a, b) => a.id - b.id,
  smallest: (a, b) => b.id - a.id,
  loosest: (a, b) => a.cohesion - b.cohesion,
  tightest: (a, b) => b.cohesion - a.cohesion,
  address: (a, b) => collator.compare(a.host, b.host) || collator.compare(a.title, b.title),
};
let matches = [];

function searchText(template) {
  const { host, title, group, hosts = [], patterns = [], classes = [], tags = [], examples = [] } = template;
  const words = [
    [host + title, group],
    [...hosts, ...patterns].map(([name]) => name),
    classes.map((name) => `.${name}`),
    tags.map((name) => `<${name}>`),
    examples.flatMap(([id, url]) => [id, url]),
  ];
  return (template.text ??= words.flat().join("\n").toLowerCase());
}

function showMore() {
  const from = byId("cards").childElementCount;
  byId("cards").append(...matches.slice(from, from + CARDS_AT_ONCE).map((template) => card(template, visit)));
  const left = matches.length - byId("cards").childElementCount;
  byId("more").hidden = !left;
  byId("more").textContent = `Show ${Math.min(left, CARDS_AT_ONCE)} more of ${number(left)}`;
}

function refresh() {
  const terms = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (template) => (term) =>
    /^#\d+$/.test(term) ? template.id === Number(term.slice(1)) : searchText(template).includes(term);
  matches = templates.filter((template) => terms.every(fits(template))).sort(ORDERS[byId("sort").value]);
  const some = matches.length < data.templates;
  byId("matches").textContent = `${some ? `${number(matches.length)} of ` : ""}${number(data.templates)}`;
  byId("cards").replaceChildren();
  showMore();
}

function visit(id) {
  if (!byId(`template-${id}`)) {
    byId("search").value = `#${id}`;
    refresh();
  }
  byId(`template-${id}`).focus({ preventScroll: true });
  byId(`template-${id}`).scrollIntoView({ block: "center" });
}

function drawHeader() {
  const clustered = data.pages - data.unclustered - data.unusable;
  const figures = [
    ["in a template", percent(clustered, data.pages)],
    ["unclustered", number(data.unclustered)],
    ["unusable", number(data.unusable)],
  ];
  byId("headline").textContent = `${counted(data.templates, "template")} in ${counted(data.pages, "page")}`;
  byId("settings").textContent = data.settings.join(" · ");
  const figure = ([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value));
  fill(byId("figures"), {}, figures.map(figure));
}

function sayWhatIsLeftOut() {
  const absent = data.templates - templates.length;
  if (data.cards.length === data.templates) return;
  byId("left-out").hidden = false;
  fill(byId("left-out"), {}, [
    `To keep this file small, the ${number(data.cards.length)} largest templates have a full card`,
    ` and the next ${number(data.lines.length)} have a heading only. `,
    absent > 0 && `The smallest ${number(absent)} are counted above, but not listed or searched. `,
    "The table from --templates describes them all.",
  ]);
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light" : "Dark";
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
byId("search").addEventListener("input", refresh);
byId("sort").addEventListener("change", refresh);
byId("more").addEventListener("click", showMore);

drawHeader();
drawSizes(visit);
drawMap(visit);
sayWhatIsLeftOut();
refresh();
const reasons = data.reasons.map(([reason, count]) => `${reason} (${number(count)})`).join(", ");
fill(byId("strays"), {}, [
  strayList(data.unclustered, "unclustered page", data.unclusteredPages, "Too few pages are like these."),
  strayList(data.unusable, "unusable page", data.unusablePages, `Reasons: ${reasons}.`),
]);
