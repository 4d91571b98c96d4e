// What a search finds, and in what order. It may be a crawled URL, a host, or words.

const collator = new Intl.Collator("en", { numeric: true });
const firstOfSite = new Map();
const firstOfFamily = new Map();
const siteKey = (template) => (template.isBare ? null : template.site);
const familyKey = (template) => `${template.family} ${template.site}`;
const firstIn = (firsts, key, template) => firsts.get(key) ?? firsts.set(key, template.place).get(key);
for (const template of templates) {
  template.sitePlace = firstIn(firstOfSite, siteKey(template), template);
  template.familyPlace = template.isBare ? template.place : firstIn(firstOfFamily, familyKey(template), template);
}

const ORDERS = {
  site: (a, b) => a.sitePlace - b.sitePlace || a.familyPlace - b.familyPlace,
  largest: () => 0,
  smallest: (a, b) => b.place - a.place,
  loosest: (a, b) => (a.cohesion ?? 2) - (b.cohesion ?? 2),
  tightest: (a, b) => (b.cohesion ?? -1) - (a.cohesion ?? -1),
  address: (a, b) => a.isBare - b.isBare || collator.compare(a.host, b.host) || collator.compare(a.label, b.label),
};

function readable(url) {
  try {
    return url.includes("%") ? decodeURI(url) : url;
  } catch {
    return url; // Its escapes are not UTF-8.
  }
}

const joined = (words) => words.flat().filter(Boolean).join("\n").toLowerCase();
const pageText = (page) =>
  (page.text ??= joined([readable(page.url), page.id, page.title, NOTES[page.note], page.status, page.reason]));
const addressOf = (page) => (page.address ??= readAddress((page.url || page.id).trim()));

function templateText(template) {
  const { id, host, label, site, name, note, card, pages, rules = [] } = template;
  const ofCard = () => [
    card.titles,
    [...card.hosts, ...card.patterns].map(([text]) => text),
    card.classes.map((text) => `.${text}`),
    card.tags.map((text) => `<${text}>`),
    (pages ?? card.examples.map(asPage)).map(pageText),
  ];
  return (template.text ??= joined([
    [host + label, site, name, NOTES[note], changes.get(id)?.change],
    rules.flatMap((rule) => [rule.field, ...rule.selectors]),
    ...(card ? ofCard() : [(pages ?? []).map(pageText)]),
  ]));
}

function byWords(query) {
  const words = query.split(/\s+/).map((word) =>
    readable(word)
      .toLowerCase()
      .replace(/^https?:\/\/(www\.)?/, ""),
  );
  const isId = (word) => /^#\d+$/.test(word);
  const fits = (template, word) =>
    isId(word) ? template.id === Number(word.slice(1)) : templateText(template).includes(word);
  const isWanted = (page) =>
    words.every((word) => (isId(word) ? page.nearest?.id === Number(word.slice(1)) : pageText(page).includes(word)));
  return { templates: templates.filter((template) => words.every((word) => fits(template, word))), isWanted };
}

// Subdomains follow the host itself.
function byHost(host, found) {
  const isBelow = (other) => other.endsWith(`.${host}`);
  const below = templates.filter((each) => isBelow(each.host) || each.card?.hosts.some(([other]) => isBelow(other)));
  const isWanted = (page) => addressOf(page).host === host || isBelow(addressOf(page).host);
  return { templates: found.templates, later: below, isWanted };
}

function byPage(query, found) {
  const { plain } = readAddress(query);
  const isWanted = (page) => (found.isExact ? (page.url || page.id).trim() === query : addressOf(page).plain === plain);
  return { templates: found.templates, isWanted, page: found };
}

function byPageId(query) {
  const isWanted = (page) => page.id === query;
  const found = crawled.filter(({ pages }) => pages?.some(isWanted));
  return found.length ? { templates: found, isWanted } : null;
}

function withPages(found) {
  const [unclustered, unusable] = [unclusteredPages, unusablePages].map((pages) => pages.filter(found.isWanted));
  return { ...found, unclustered, unusable };
}

// `first` are the templates that hold the very page that was asked for, and `later` those of subdomains.
function matchesOf(query) {
  if (!query) return { templates, unclustered: unclusteredPages, unusable: unusablePages };
  const { host, hasPath } = readAddress(query);
  const [page, ofHost] = [lookUpPage(query), lookUpHost(host)];
  if (page && hasPath) return withPages(byPage(query, page));
  if (ofHost && !hasPath) return withPages({ ...byHost(host, ofHost), first: page?.templates, host });
  const first = page?.templates ?? byPageId(query)?.templates;
  const found = withPages({ ...byWords(query), first, page, isUnknownPage: ofHost && !first });
  const isEmpty = !(found.templates.length + found.unclustered.length + found.unusable.length);
  return isEmpty && found.isUnknownPage ? withPages({ ...byHost(host, ofHost), isUnknownPage: true, host }) : found;
}

function search(text, sort) {
  // As a URL is copied out of JSON, a cell or a message.
  const query = lookUpPage(text.trim()) ? text.trim() : text.trim().replace(/^["'<](https?:.*?)[>"'],?$/i, "$1");
  const found = matchesOf(query);
  const sorted = (some = []) => [...some].sort(ORDERS[sort]);
  const every = new Set(sorted(found.first).concat(sorted(found.templates), sorted(found.later)));
  return { ...found, query, templates: [...every] };
}
