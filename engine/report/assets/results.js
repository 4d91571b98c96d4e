// The results of a search: the tabs, an answer in words, and the list of the open tab.

const skippedRecords = sum(data.skipped.map(([, , count]) => count));
const TABS = {
  templates: { name: "Templates", total: templates.length, step: CARDS_AT_ONCE, view: templatesView },
  unclustered: { name: "Unclustered", total: data.unclustered, step: PAGES_AT_ONCE, view: unclusteredView },
  unusable: { name: "Unusable", total: data.unusable, step: PAGES_AT_ONCE, view: unusableView },
  skipped: { name: "Skipped", total: skippedRecords, step: 0, view: skippedView },
};

const countIn = (found, tab) => (found.query ? (found[tab]?.length ?? 0) : TABS[tab].total);

// The tab that was asked for, unless only another has something to show.
const tabFor = (found, wanted) => [wanted, ...Object.keys(TABS)].find((tab) => countIn(found, tab)) ?? "templates";

const partOf = (count, total) => (count < total ? `${number(count)} of ${number(total)}` : number(total));
const andGone = (count) => (count ? `, and ${number(count)} gone` : "");

function templateCount(found) {
  const live = found.templates.filter(({ remains }) => !remains).length;
  return partOf(live, crawled.length) + andGone(found.templates.length - live);
}

function drawSorts(tab, sort) {
  const options = Object.entries(ORDERS[tab]).map(([value, [words]]) => html("option", { value }, words));
  byId("sort").replaceChildren(...options);
  Object.assign(byId("sort"), { value: sortIn(tab, sort), disabled: options.length < 2 });
}

function drawTabs(found, open) {
  const tab = ([key, { name, total }]) => {
    const count = countIn(found, key);
    const words = [`${name} `, muted(key === "templates" ? templateCount(found) : partOf(count, total))];
    const link = { class: "tab", id: `tab-${key}`, "aria-current": key === open ? "page" : undefined };
    return count ? placeLink(key, link, words) : html("span", link, words);
  };
  byId("tabs").replaceChildren(
    ...Object.entries(TABS)
      .filter(([, { total }]) => total)
      .map(tab),
  );
}

function placesOf({ templates: holders, statuses }) {
  const places = [
    ...holders.map((template) => ["in template ", badgeLink(template)]),
    ...statuses.map((status) => (status === "ok" ? "unclustered" : `unusable: ${data.reasons[status][0]}`)),
  ];
  return [places.map((place, at) => [at > 0 && ", and also ", place]), "."];
}

function answerTo(found) {
  const { query, page, home, host, isUnknownPage } = found;
  const isEmpty = !Object.keys(TABS).some((tab) => countIn(found, tab));
  if (page?.isExact) return ["This page is ", placesOf(page)];
  if (page) return ["This page, under another spelling of its URL, is ", placesOf(page)];
  if (home) return [`The home page of ${host} is `, placesOf(home)];
  if (isUnknownPage)
    return `No crawled page has this URL. These are ${host ? `all of ${host}` : "those that contain it"}.`;
  if (host && isEmpty) return `The crawl has pages of ${host}, but none is in a template or listed here.`;
  if (!query || !isEmpty) return null;
  return [
    "Nothing matches “",
    html("bdi", {}, query),
    "”. Try a whole URL, a host, a word of a title, a .class or a #number.",
  ];
}

function leftOut() {
  const [cards, headings] = [data.cards.length, data.headings.length];
  const sentences = [
    cards < crawled.length && `The ${number(cards)} largest templates have a whole card.`,
    cards < headings && `The next ${number(headings - cards)} have a heading.`,
    headings < crawled.length && `The smallest ${number(crawled.length - headings)} have only their size.`,
    data.rules?.length < crawled.length && `Rules are shown for the ${number(data.rules.length)} largest.`,
    !data.members && "Templates' pages are not listed, so an id or a part of a URL may find nothing.",
  ].filter(Boolean);
  const found = "Every crawled URL and host is still found.";
  return (
    sentences.length > 0 &&
    html("p", { class: "notice", id: "left-out" }, ["This file is kept small.", ...sentences, found].join(" "))
  );
}

// `range` is the part of the list to draw. The list keeps it up to date as more is shown.
function drawResults(found, tab, sort, range) {
  const answer = answerTo(found);
  const manner = { ...found, isGrouped: sortIn("templates", sort) === "site" };
  const view = countIn(found, tab) ? TABS[tab].view(found[tab], range, manner) : [];
  drawTabs(found, tab);
  drawSorts(tab, sort);
  byId("answer").replaceChildren(...(answer ? [notice(answer)] : []));
  byId("found").replaceChildren(...[tab === "templates" && !found.page && leftOut(), ...view].filter(Boolean));
}
