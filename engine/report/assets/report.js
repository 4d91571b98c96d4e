// Moving about. The address holds the place, search and sort: `#template-3?q=shop&sort=largest`.
// An entry of the history also holds how far its lists were drawn, opened and scrolled.

const SETTLED_MS = 200;
const PAUSE_MS = 2000;
let typedAt = 0;
let view; // The place, search and sort.
let state; // Of this entry of the history.
let shown = {}; // The search, sort and tab that are drawn, with their matches and range.

function readLocation() {
  const [, place, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const given = new URLSearchParams(query);
  const sort = Object.keys(ORDERS)
    .map((tab) => sortIn(tab, given.get("sort")))
    .find((each) => each !== DEFAULT_SORT);
  return { place, q: given.get("q") ?? "", sort: sort ?? DEFAULT_SORT };
}

function locationOf({ place, q, sort }) {
  const query = String(new URLSearchParams({ ...(q && { q }), ...(sort !== DEFAULT_SORT && { sort }) }));
  return `#${place}${query && "?"}${query}`;
}

// The one template of `template-3` or `compare-3`, or the two of `compare-3-5`. One that does not exist is undefined.
const templatesAt = (place) =>
  /^(template|compare(-\d+)?)-\d+$/.test(place) ? place.match(/\d+/g).map((id) => templateWithId.get(Number(id))) : [];
const isComparing = (place) => place.startsWith("compare");
const placeIn = (found, template) => found.templates.findIndex(({ id }) => id === template?.id);

function drawList({ place, q, sort }, target, remembered) {
  const found = shown.q === q && shown.sort === sort ? shown.found : search(q, sort);
  const behind = isComparing(place) && shown.tab;
  const tab = tabFor(found, Object.hasOwn(TABS, place) ? place : behind || "templates");
  const isDrawn = found === shown.found && tab === shown.tab && !shown.isStale;
  const { step } = TABS[tab];
  let range = remembered ?? (isDrawn ? shown.range : { from: 0, to: step });
  const at = placeIn(found, target);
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
  const isComparison = isComparing(view.place) && named.length > 0 && named.every(Boolean);
  const target = isComparing(view.place) ? null : named[0];
  if (byId("search").value !== view.q) byId("search").value = view.q;
  if (!isComparison) byId("comparison").close();
  drawList(view, target, range);
  if (named.includes(undefined)) byId("answer").replaceChildren(notice("This report has no such template."));
  const card = target && byId(view.place);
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
  if (named.length === 2) drawComparison(...named);
  else drawChooser(named[0]);
  if (!byId("comparison").open) byId("comparison").showModal();
  byId(named.length === 2 ? "close" : "other").focus();
}

// A browser refuses too many writes in a row. The last is then made again, once things have settled.
function write(how) {
  try {
    history[how]({ ...state, opened }, "", view.place || view.q ? locationOf(view) : undefined);
  } catch {}
}

function remember(more) {
  state = { ...state, scrolled: scrollY, range: shown.range, ...more };
  write("replaceState");
}

const rememberSoon = whenSettled(remember);

// The letters of one search share an entry of the history, as do choosing a template and comparing with it.
function go(change, manner) {
  const next = { ...view, ...change };
  const goesOn = (manner.isSearch && state.isSearch) || (isComparing(view.place) && isComparing(next.place));
  const isNew = locationOf(next) !== locationOf(view) && !goesOn;
  if (isNew) remember({ leftBy: `#${next.place}` });
  [view, state] = [next, manner];
  write(isNew ? "pushState" : "replaceState");
  show();
  rememberSoon();
}

function arrive() {
  [view, state] = [readLocation(), history.state ?? {}];
  if (JSON.stringify(state.opened ?? {}) !== JSON.stringify(opened)) {
    opened = { ...state.opened };
    shown.isStale = true;
    drawChanges();
  }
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
  if (isComparing(place)) return go({ place }, { isOpened: !isComparing(view.place) || state.isOpened });
  const [template] = templatesAt(place);
  const isHidden = template ? placeIn(shown.found, template) < 0 : !countIn(shown.found, place);
  go(isHidden ? { place, q: "" } : { place }, {});
}

function closeComparison(event) {
  event.preventDefault();
  if (state.isOpened) history.back();
  else go({ place: "templates" }, {});
}

function firstResult() {
  const first = byId("found").querySelector(".card, .list .row");
  if (first) focusOn(first, "nearest");
}

// Typing goes on with a search. After Enter, a pause, or text that replaces the old, another begins.
function type(event) {
  const [q, before] = [byId("search").value, view.q];
  const isNextLetter = Math.abs(q.length - before.length) <= 1 && (q.startsWith(before) || before.startsWith(q));
  if (event.timeStamp - typedAt > PAUSE_MS || !(isNextLetter || event.isComposing)) state.isSearch &&= !before;
  typedAt = event.timeStamp;
  refine({ q }, { isSearch: true });
}

function onEnter(id, work) {
  byId(id).addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    work();
  });
}

function whenSettled(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, SETTLED_MS);
  };
}

byId("search").addEventListener("input", type);
onEnter("search", () => {
  state.isSearch = false;
  firstResult();
});
onEnter("other", () => byId("choices").querySelector("a")?.click());
byId("sort").addEventListener("change", () => refine({ sort: byId("sort").value }));
byId("close").addEventListener("click", closeComparison);
byId("comparison").addEventListener("cancel", closeComparison);
document.addEventListener("click", follow);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  byId("search").focus();
  byId("search").select();
});
addEventListener("popstate", arrive);
addEventListener("scroll", rememberSoon);
addEventListener("opened", () => remember());
let mapWidth = byId("map").clientWidth;
addEventListener("resize", () => mapWidth !== (mapWidth = byId("map").clientWidth) && drawMap());
history.scrollRestoration = "manual";

drawHeader();
drawChanges();
drawDoubts();
drawSizes();
drawMap();
arrive();
