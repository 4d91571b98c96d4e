// The report's data, as templates and pages. content.py says what each list holds.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const partNames = data.cards.flatMap((card) => card.newParts);
const changes = new Map((data.changes ?? []).map((change) => [change.id, change]));

const brokenRulesOf = Map.groupBy(data.brokenRules ?? [], ({ cluster }) => cluster);
const brokenFields = (id) => (brokenRulesOf.get(id) ?? []).map(({ field }) => field);
const traitsOf = (card) => [...card.classes.map((name) => `.${name}`), ...card.tags.map((name) => `<${name}>`)];
const usualParts = (card) => card.usual.map((part) => partNames[part]);

const asPage = ([url, id]) => ({ url, id });

function asTemplate(id, size, heading, more) {
  const [host = "", label = "", family, cohesion, site, note, name] = heading ?? [];
  return { id, size, host, label, family, cohesion, site: site || host, note, name, isBare: !heading, ...more };
}

// Largest first. Only the first have a card, and past the headings only a size is known.
const crawled = data.sizes.map((size, place) =>
  asTemplate(data.ids?.[place] ?? place, size, data.headings[place], {
    place,
    card: data.cards[place],
    rules: data.rules?.[place],
  }),
);
for (const [place, confidence] of data.doubts) crawled[place].doubt = { confidence };
const gone = [...changes.values()].filter((change) => change.gone);
const templates = crawled.concat(
  gone.map(({ id, gone: remains }, at) => asTemplate(id, 0, remains.heading, { place: crawled.length + at, remains })),
);
const templateWithId = new Map(templates.map((template) => [template.id, template]));

if (data.members) {
  let start = 0;
  for (const template of crawled) template.pages = data.members.slice(start, (start += template.size)).map(asPage);
}

const unclusteredPages = data.unclusteredPages.map(([url, id, title, note, nearest, score]) => ({
  url,
  id,
  title,
  note,
  nearest: templateWithId.get(nearest),
  score,
}));
const unusablePages = data.unusablePages.map(([url, id, status]) => ({
  url,
  id,
  status,
  reason: data.reasons[status][0],
}));

// The score between two templates' representatives, where the file has it.
function scoreBetween(one, other) {
  const near = (from, to) => from.card?.nearest.find(([id]) => id === to.id)?.[1];
  return data.map.scores[one.place]?.[other.place] ?? near(one, other) ?? near(other, one);
}
