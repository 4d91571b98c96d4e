// A card for each template, under the headings of its site and family.

const CARDS_AT_ONCE = 24;
const CARD = { rows: 5, matches: 3, badges: 24, drawing: [340, 300] };

// `here` counts its pages on the host that was searched for.
function cardHead(template) {
  const { id, name, host, label, note, size, here = size, cohesion, card, isBare } = template;
  const others = card?.hostCount > 1 && `and ${counted(card.hostCount - 1, "other host")}`;
  const figure = (value, what) => html("p", { class: "figure" }, html("b", {}, value), " ", what);
  const pattern = html("bdi", { class: "label" }, patternText(label));
  const heading = html("h3", {}, isBare ? `Template ${id}` : name || pattern);
  const fitting = here === size && card?.patterns.find(([text]) => text === label)?.[1];
  const fit = fitting && 2 * fitting < size && muted(`· the pattern fits ${number(fitting)} of ${number(size)} pages`);
  const below = [name && pattern, muted(host), others && muted(others), fit, noteTag(note), changeTag(id)];
  const comparing = card && data.cards.length > 1 && placeLink(`compare-${id}`, { class: "action" }, "Compare…");
  return html(
    "div",
    { class: "card-head" },
    placeLink(`template-${id}`, { title: "A link to this card" }, badge(template)),
    html(
      "div",
      { class: "card-title" },
      html("div", { class: "value" }, heading, !isBare && !name && copyButton(host + label, "host and pattern")),
      html(
        "p",
        {},
        below.filter(Boolean).map((word) => [word, " "]),
      ),
    ),
    here !== null && here < size
      ? figure(`${number(here)} of ${number(size)}`, "pages are here")
      : figure(number(size), size === 1 ? "page" : "pages"),
    typeof cohesion === "number" && figure(cohesion.toFixed(2), "cohesion"),
    comparing,
  );
}

// The commonest, and the rest behind a fold.
function countedList({ id, size }, heading, all, count, noun, isMatch) {
  const entries = matchesFirst(all, ([text]) => isMatch(text));
  const row = ([text, pages]) =>
    html(
      "div",
      { class: "counted", style: { backgroundSize: `${(100 * pages) / size}% 100%` } },
      html("p", { class: "value" }, html("code", {}, patternText(text)), copyButton(text, noun)),
      muted(number(pages)),
    );
  const rest = () => [
    pagedList(`${id} ${noun} list`, entries.slice(CARD.rows), row, PAGES_AT_ONCE),
    count > entries.length && muted(`The rarest ${number(count - entries.length)} are not in this file.`),
  ];
  const fold = count > CARD.rows && folded(`${id} ${noun}`, counted(count - CARD.rows, `other ${noun}`), rest);
  return section(heading, entries.slice(0, CARD.rows).map(row), fold);
}

function regexSection([regex, precision, recall]) {
  const fit = `Precision ${percent(precision, 1)} and recall ${percent(recall, 1)}, by cross-validation`;
  return section(
    "URL regular expression",
    html("p", { class: "value" }, html("code", {}, regex), copyButton(regex, "regular expression")),
    html("p", {}, muted(fit)),
  );
}

function pageSections({ id, card, host, pages, size }, isWanted) {
  const line = (page) => pageLine(page, host);
  const all = (key, summary, some) =>
    folded(`${id} ${key}`, summary, () => pagedList(`${id} ${key} list`, some, line, PAGES_AT_ONCE));
  const matches = (isWanted && pages?.filter(isWanted)) || [];
  const hasMatches = matches.length > 0 && matches.length < size;
  const rest = matches.slice(CARD.matches);
  return [
    hasMatches &&
      section(
        "Pages found",
        matches.slice(0, CARD.matches).map(line),
        rest.length > 0 && all("found", `${number(rest.length)} more`, rest),
      ),
    section(
      "The representative, and others",
      card.examples.map(asPage).map(line),
      pages?.length > card.examples.length && all("pages", `All ${number(size)} pages`, pages),
    ),
  ];
}

function nearestRow(template, [id, score]) {
  const other = templateWithId.get(id);
  const link = { class: "near", title: "Compare the two" };
  return placeLink(`compare-${template.id}-${id}`, link, nameplate(other), html("b", {}, score.toFixed(2)));
}

function cardBody(template, { isWanted, isMatch }) {
  const { card } = template;
  const traits = traitsOf(card);
  const addresses = [
    card.patterns.length > 0 &&
      countedList(template, "URL patterns", card.patterns, card.patternCount, "pattern", isMatch),
    card.regex && regexSection(card.regex),
    pageSections(template, isWanted),
  ];
  const likeness = [
    card.titles.length > 0 &&
      section(
        "Titles",
        card.titles.map((title) => html("p", { class: "title" }, html("bdi", {}, title))),
      ),
    card.hostCount > 1 && countedList(template, "Hosts", card.hosts, card.hostCount, "host", isMatch),
    traits.length > 0 && section("Set apart by", chips(traits, isMatch)),
    card.nearest.length > 0 &&
      section(
        "Nearest",
        card.nearest.map((near) => nearestRow(template, near)),
      ),
  ];
  const columns = [addresses, likeness].map((parts) => html("div", { class: "details" }, parts));
  return html("div", { class: "card-body" }, outlineFigure(card, ...CARD.drawing), columns);
}

function doubtNotice({ id, doubt }) {
  const command = `pagekin templates split DIR ${id} CRAWL`;
  return notice(
    `This may hold two page types (confidence ${doubt.confidence.toFixed(2)}). `,
    "To split it, cluster with --save DIR and run ",
    html("code", {}, command),
    copyButton(command, "command"),
  );
}

function drawDoubts() {
  const shown = crawled.filter(({ doubt }) => doubt).slice(0, CARD.badges);
  if (!shown.length) return;
  const links = shown.map((template) => [" ", placeLink(`template-${template.id}`, {}, badge(template))]);
  const more = data.doubtCount > shown.length && ` and ${number(data.doubtCount - shown.length)} more`;
  byId("overview").before(html("p", { class: "notice", id: "doubts" }, "May hold two page types:", links, more));
}

// The classes and tags that were searched for, as they may be far down the card, or not drawn.
function partsFound({ id, card }, { partWords = [] }) {
  if (!card || !partWords.length) return null;
  const isMatch = (name) => partWords.some((word) => name.toLowerCase().includes(word));
  const [parts, traits] = [usualParts(card), traitsOf(card)].map((names) => names.filter(isMatch));
  const names = parts.length ? parts : traits;
  return names.length > 0 && section("Parts found", partChips(`${id} parts`, names, isMatch));
}

function templateCard(template, search, isInFamily) {
  const change = changes.get(template.id);
  return html(
    "article",
    { class: `card panel${isInFamily ? " in-family" : ""}`, id: `template-${template.id}`, tabindex: -1 },
    cardHead(template),
    template.doubt && doubtNotice(template),
    change && changeDetails(change, "card", search.isMatch),
    brokenSection(template, search.isMatch),
    partsFound(template, search),
    ruleSection(template, search.isMatch),
    template.card && cardBody(template, search),
  );
}

// Under a group's name, which is no host, nothing is elsewhere.
function isAlsoElsewhere({ card, site }) {
  const areHere = card?.hostCount > 1 ? card.hosts.map(([host]) => plainHost(host) === plainHost(site)) : [];
  return areHere.includes(true) && areHere.includes(false);
}

function siteHeading(members) {
  const [{ site, isBare }] = members;
  const name = isBare ? "Smaller templates" : site || "Pages with no URL";
  const live = members.filter(({ remains }) => !remains);
  const pages = live.map(({ size, here = size }) => here);
  const isWider = live.some((template) => template.here === undefined && isAlsoElsewhere(template));
  const figures = [
    counted(live.length, "template"),
    !pages.includes(null) && counted(sum(pages), "page") + (isWider ? " here and on other hosts" : ""),
    live.length < members.length && `and ${number(members.length - live.length)} gone`,
  ]
    .filter(Boolean)
    .join(", ");
  const links = members.length > 1 && members.slice(0, CARD.badges).map(badgeLink);
  return html("div", { class: "site" }, html("h2", {}, name), muted(figures), html("span", { class: "chips" }, links));
}

function grouped(some, key) {
  const groups = new Map();
  for (const template of some) groups.get(template[key])?.push(template) ?? groups.set(template[key], [template]);
  return (template) => groups.get(template[key]);
}

function templatesView(found, range, search) {
  if (!search.isGrouped) return [rangedList(found, (template) => templateCard(template, search), CARDS_AT_ONCE, range)];
  const [siteOf, familyOf] = [grouped(found, "sitePlace"), grouped(found, "familyPlace")];
  const draw = (template, before) => {
    const family = familyOf(template);
    const kinship = [html("b", {}, `Family ${template.family}`), ` ${family.length} templates that share a frame`];
    return [
      template.sitePlace !== before?.sitePlace && siteHeading(siteOf(template)),
      template.familyPlace !== before?.familyPlace && family.length > 1 && html("p", { class: "family" }, kinship),
      templateCard(template, search, family.length > 1),
    ];
  };
  return [rangedList(found, draw, CARDS_AT_ONCE, range)];
}
