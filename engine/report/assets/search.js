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

const byAddress = (a, b) => collator.compare(addressOf(a).plain, addressOf(b).plain);

// For each tab, the words of each sort and its order.
const PAGE_ORDERS = {
  site: ["As crawled", () => 0],
  address: ["By host and URL", byAddress],
};
const ORDERS = {
  templates: {
    site: ["By site", (a, b) => a.sitePlace - b.sitePlace || a.familyPlace - b.familyPlace],
    largest: ["Largest first", () => 0],
    smallest: ["Smallest first", (a, b) => b.place - a.place],
    loosest: ["Least cohesive first", (a, b) => (a.cohesion ?? 2) - (b.cohesion ?? 2)],
    tightest: ["Most cohesive first", (a, b) => (b.cohesion ?? -1) - (a.cohesion ?? -1)],
    address: [
      "By host and URL",
      (a, b) => a.isBare - b.isBare || collator.compare(a.host, b.host) || collator.compare(a.label, b.label),
    ],
  },
  unclustered: {
    ...PAGE_ORDERS,
    nearest: ["Most like a template", (a, b) => (b.score ?? 0) - (a.score ?? 0)],
    farthest: ["Least like a template", (a, b) => (a.score ?? 0) - (b.score ?? 0)],
  },
  unusable: PAGE_ORDERS,
  skipped: { site: ["Commonest first"] },
};
const DEFAULT_SORT = "site";
const sortIn = (tab, sort) => (Object.hasOwn(ORDERS[tab], sort) ? sort : DEFAULT_SORT);
const sorted = (tab, items, sort) => [...items].sort(ORDERS[tab][sortIn(tab, sort)][1]);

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
  const { id, host, label, site, name, note, card, pages, remains, rules = [] } = template;
  const { change, lost, gained } = changes.get(id) ?? {};
  const ofCard = () => [
    card.titles,
    [...card.hosts, ...card.patterns].map(([text]) => text),
    traitsOf(card),
    (pages ?? card.examples.map(asPage)).map(pageText),
  ];
  return (template.text ??= joined([
    [host + label, site, name, NOTES[note], change],
    ...[lost, gained, brokenFields(id), rules.flatMap(ruleWords)],
    ...(remains ? [remains.hosts, remains.example, remains.title] : []),
    ...(card ? ofCard() : [(pages ?? []).map(pageText)]),
  ]));
}

const partText = (template) => (template.partText ??= joined(template.card ? usualParts(template.card) : []));

function byWords(query) {
  const words = query.split(/\s+/).map((word) =>
    readable(word)
      .toLowerCase()
      .replace(/^https?:\/\/(www\.)?/, ""),
  );
  const isId = (word) => /^#\d+$/.test(word);
  // Parts answer only to `.class`, `tag.class` and `<tag>`, as their names hold many a common word.
  const partWords = words.filter((word) => /^(<|[a-z1-6]*\.)[^./]+$/.test(word));
  const fits = (template, word) =>
    isId(word)
      ? template.id === Number(word.slice(1))
      : templateText(template).includes(word) || (partWords.includes(word) && partText(template).includes(word));
  const isWanted = (page) =>
    words.every((word) => (isId(word) ? page.nearest?.id === Number(word.slice(1)) : pageText(page).includes(word)));
  const isMatch = (text) => words.some((word) => !isId(word) && text.toLowerCase().includes(word));
  const found = templates.filter((template) => words.every((word) => fits(template, word)));
  return { templates: found, isWanted, isMatch, partWords };
}

// The template as it is on the hosts that pass the test. `here` is null if the file does not count its pages there.
function seenFrom(template, firsts, site, sitePlace, isHere) {
  const { card, pages, remains, family } = template;
  const entries = card?.hosts.filter(([host]) => isHere(plainHost(host))) ?? [];
  const isPageHere = (page) => isHere(addressOf(page).host);
  const here = remains ? 0 : sum(entries.map(([, count]) => count)) || pages?.filter(isPageHere).length || null;
  const familyPlace = firstIn(firsts, family, template);
  const [host, , label] = entries[0] ?? [];
  return { ...template, ...(label && { host, label }), site, sitePlace, familyPlace, here };
}

// Subdomains follow the host itself.
function byHost(host, holders = []) {
  const [isItself, isBelow] = [(other) => other === host, (other) => other.endsWith(`.${host}`)];
  const hostsOf = ({ host: own, card, remains }) => remains?.hosts ?? card?.hosts.map(([each]) => each) ?? [own];
  const isOn = (test) => (template) => hostsOf(template).some((each) => test(plainHost(each)));
  const own = new Set([...holders, ...templates.filter((each) => each.remains && isOn(isItself)(each))]);
  const below = templates.filter((each) => !own.has(each) && isOn(isBelow)(each));
  const seen = (some, ...how) => {
    const firstOfEachFamily = new Map();
    return some.map((template) => seenFrom(template, firstOfEachFamily, ...how));
  };
  const isEither = (other) => isItself(other) || isBelow(other);
  return {
    templates: seen([...own], host, 0, isItself),
    later: seen(below, `Subdomains of ${host}`, 1, isBelow),
    isWanted: (page) => isEither(addressOf(page).host),
    isMatch: (text) => isEither(plainHost(text)),
    host,
  };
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

const hasAny = (found) => ["templates", "later", "unclustered", "unusable"].some((list) => found[list]?.length);

// `first` are the templates that hold the very page that was asked for, and `later` those of subdomains.
// `example.org` is a host. With a scheme or a slash, it is the home page.
function matchesOf(query) {
  if (!query) return { templates, unclustered: unclusteredPages, unusable: unusablePages };
  const { host, hasPath } = readAddress(query);
  const isUrl = hasPath || query.includes("/");
  const [page, ofHost] = [lookUpPage(query), lookUpHost(host)];
  if (page && isUrl) return withPages(byPage(query, page));
  const isHost = ofHost || gone.some(({ gone: { hosts } }) => hosts.some((each) => plainHost(each) === host));
  const onHost = () => withPages({ ...byHost(host, ofHost?.templates), isUnknownPage: isUrl, home: page });
  if (isHost && !hasPath) return onHost();
  const first = page?.templates ?? byPageId(query)?.templates;
  const found = withPages({ ...byWords(query), first, page, isUnknownPage: isHost && !first });
  return found.isUnknownPage && !hasAny(found) ? onHost() : found;
}

function search(text, sort) {
  // As a URL is copied out of JSON, a cell or a message.
  const query = lookUpPage(text.trim()) ? text.trim() : text.trim().replace(/^["'<](https?:.*?)[>"'],?$/i, "$1");
  const found = matchesOf(query);
  const every = [found.first, found.templates, found.later].flatMap((some = []) => sorted("templates", some, sort));
  const [unclustered, unusable] = ["unclustered", "unusable"].map((tab) => sorted(tab, found[tab], sort));
  return { isMatch: () => false, ...found, query, templates: [...new Set(every)], unclustered, unusable };
}
