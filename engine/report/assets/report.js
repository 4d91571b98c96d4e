// The header, and moving about. The address holds the place, search and sort: `#template-3?q=shop&sort=largest`.
// An entry of the history also holds how far its list was drawn and scrolled.

const DEFAULT_SORT = "site";
const SETTLED_MS = 200;
let view; // The place, search and sort.
let state; // Of this entry of the history.
let shown = {}; // The search, sort and tab that are drawn, with their matches and range.

function readLocation() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const given = new URLSearchParams(query);
  const sort = Object.hasOwn(ORDERS, given.get("sort")) ? given.get("sort") : DEFAULT_SORT;
  return { place, q: given.get("q") ?? "", sort };
}

function locationOf({ place, q, sort }) {
  const query = String(new URLSearchParams({ ...(q && { q }), ...(sort !== DEFAULT_SORT && { sort }) }));
  return `#${place}${query && "?"}${query}`;
}

// The one template of `template-3`, or the two of `compare-3-5`. One that does not exist is undefined.
const templatesAt = (place) =>
  /^(template|compare-\d+)-\d+$/.test(place) ? place.match(/\d+/g).map((id) => templateWithId.get(Number(id))) : [];

function drawList({ place, q, sort }, target, remembered) {
  const found = shown.q === q && shown.sort === sort ? shown.found : search(q, sort);
  const behind = place.startsWith("compare") && shown.tab;
  const tab = tabFor(found, Object.hasOwn(TABS, place) ? place : behind || "templates");
  const isDrawn = found === shown.found && tab === shown.tab;
  const { step } = TABS[tab];
  let range = remembered ?? (isDrawn ? shown.range : { from: 0, to: step });
  const at = found.templates.indexOf(target);
  if (at >= 0 && !remembered && (at < range.from || at >= range.to)) {
    const from = at - (at % step);
    range = { from: from > step ? from : 0, to: from + step };
  }
  if (isDrawn && range.from === shown.range.from && range.to === shown.range.to) return;
  shown = { q, sort, found, tab, range: { ...range } };
  drawResults(found, tab, sort, shown.range);
}

// After Back, the focus returns to the link that was followed.
function refocus(leftBy, card) {
  const isInView = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const links = [document.activeElement, ...document.links].filter((link) => link.hash === leftBy);
  const element = [...links, card].filter(Boolean).find(isInView);
  if (element) element.focus({ preventScroll: true });
  else if (!isInView(document.activeElement)) document.activeElement.blur();
}

function show() {
  const { scrolled, range, leftBy, isTyped } = state;
  const named = templatesAt(view.place);
  const isComparison = named.length === 2 && named.every(Boolean);
  if (byId("search").value !== view.q) byId("search").value = view.q;
  byId("sort").value = view.sort;
  if (!isComparison) byId("comparison").close();
  drawList(view, named.length === 1 && named[0], range);
  if (named.includes(undefined)) byId("answer").replaceChildren(notice("This report has no such template."));
  const card = named.length === 1 && byId(view.place);
  if (scrolled !== undefined) {
    scrollTo(0, scrolled);
    if (!isComparison) refocus(leftBy, card);
  } else if (card) {
    focusOn(card, "start");
  } else if (!isComparison && location.hash.length > 1) {
    byId("results").scrollIntoView();
    if (!isTyped && Object.hasOwn(TABS, view.place)) byId(`tab-${shown.tab}`)?.focus({ preventScroll: true });
  }
  if (!isComparison) return;
  drawComparison(...named);
  if (!byId("comparison").open) byId("comparison").showModal();
}

// A browser refuses too many writes in a row. The last is then made again, once things have settled.
function write(how) {
  try {
    history[how](state, "", view.place || view.q ? locationOf(view) : undefined);
  } catch {}
}

function remember(more) {
  state = { ...state, scrolled: scrollY, range: shown.range, ...more };
  write("replaceState");
}

const rememberSoon = whenSettled(remember);

// The letters of one search share an entry of the history.
function go(change, manner) {
  const next = { ...view, ...change };
  const isNew = locationOf(next) !== locationOf(view) && !(manner.isSearch && state.isSearch);
  if (isNew) remember({ leftBy: `#${next.place}` });
  [view, state] = [next, manner];
  write(isNew ? "pushState" : "replaceState");
  show();
  rememberSoon();
}

function arrive() {
  [view, state] = [readLocation(), history.state ?? {}];
  show();
}

// A new search or sort keeps the tab that was chosen.
function refine(change, manner) {
  go({ place: Object.hasOwn(TABS, view.place) ? view.place : "templates", ...change }, { ...manner, isTyped: true });
}

function follow(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const place = link.hash.slice(1);
  const named = templatesAt(place);
  const isHidden =
    named.length === 1 ? !shown.found.templates.includes(named[0]) : !named.length && !countIn(shown.found, place);
  go(isHidden ? { place, q: "" } : { place }, { isOpened: named.length === 2 });
}

function closeComparison(event) {
  event.preventDefault();
  if (state.isOpened) history.back();
  else go({ place: "templates" }, {});
}

function drawHeader() {
  const clustered = data.pages - data.unclustered - data.unusable;
  const figure = (tab, value, name) => {
    const words = [html("b", {}, value), " ", name];
    return TABS[tab].total ? placeLink(tab, { class: "figure" }, words) : html("p", { class: "figure" }, words);
  };
  byId("headline").textContent = `${counted(crawled.length, "template")} in ${counted(data.pages, "page")}`;
  byId("settings").textContent = data.settings;
  fill(byId("figures"), {}, [
    figure("templates", percent(clustered, data.pages), "in a template"),
    figure("unclustered", number(data.unclustered), "unclustered"),
    figure("unusable", number(data.unusable), "unusable"),
    skippedRecords > 0 && figure("skipped", number(skippedRecords), "skipped"),
  ]);
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light" : "Dark";
}

function whenSettled(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, SETTLED_MS);
  };
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
setTheme(prefersDark.matches);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
byId("search").addEventListener("input", () => refine({ q: byId("search").value }, { isSearch: true }));
byId("sort").addEventListener("change", () => refine({ sort: byId("sort").value }));
byId("close").addEventListener("click", closeComparison);
byId("comparison").addEventListener("cancel", closeComparison);
document.addEventListener("click", follow);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === byId("search")) return;
  event.preventDefault();
  byId("search").focus();
  byId("search").select();
});
addEventListener("popstate", arrive);
addEventListener("scroll", rememberSoon);
let mapWidth = byId("map").clientWidth;
addEventListener("resize", () => mapWidth !== (mapWidth = byId("map").clientWidth) && drawMap());
history.scrollRestoration = "manual";

drawHeader();
drawChanges();
drawDoubts();
drawSizes();
drawMap();
arrive();
