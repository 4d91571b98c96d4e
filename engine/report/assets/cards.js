// A card for each template, under the headings of its site and family.

const CARDS_AT_ONCE = 24;
const CARD = { rows: 5, rules: 8, matches: 3, badges: 24, drawing: [340, 300] };

function cardHead(template) {
  const { name, host, label, note, size, cohesion, card, isBare } = template;
  const others = card?.hostCount > 1 && `and ${counted(card.hostCount - 1, "other host")}`;
  const figure = (value, what) => html("p", { class: "figure" }, html("b", {}, value), " ", what);
  const pattern = html("bdi", { class: "label" }, patternText(label));
  const heading = html("h3", {}, isBare ? `Template ${template.id}` : name || pattern);
  const below = [name && pattern, muted(host), others && muted(others), noteTag(note), changeTag(template.id)];
  return html(
    "div",
    { class: "card-head" },
    placeLink(`template-${template.id}`, { title: "A link to this card" }, badge(template)),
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
    figure(number(size), size === 1 ? "page" : "pages"),
    typeof cohesion === "number" && figure(cohesion.toFixed(2), "cohesion"),
  );
}

// The commonest, and the rest behind a fold.
function countedList(heading, entries, count, noun, size) {
  const row = ([text, pages]) =>
    html(
      "div",
      { class: "counted", style: { backgroundSize: `${(100 * pages) / size}% 100%` } },
      html("p", { class: "value" }, html("code", {}, patternText(text)), copyButton(text, noun)),
      muted(number(pages)),
    );
  const rest = () => [
    pagedList(entries.slice(CARD.rows), row, PAGES_AT_ONCE),
    count > entries.length && muted(`The rarest ${number(count - entries.length)} are not in this file.`),
  ];
  const fold = count > CARD.rows && folded(counted(count - CARD.rows, `rarer ${noun}`), rest);
  return section(heading, entries.slice(0, CARD.rows).map(row), fold);
}

function regexSection([regex, precision, recall]) {
  const fit = `Precision ${percent(precision, 1)} and recall ${percent(recall, 1)}, on pages that it was not made from`;
  return section(
    "URL regular expression",
    html("p", { class: "value" }, html("code", {}, regex), copyButton(regex, "regular expression")),
    html("p", {}, muted(fit)),
  );
}

function pageSections({ card, host, pages, size }, isWanted) {
  const line = (page) => pageLine(page, host);
  const all = (summary, some) => folded(summary, () => pagedList(some, line, PAGES_AT_ONCE));
  const matches = (isWanted && pages?.filter(isWanted)) || [];
  const hasMatches = matches.length > 0 && matches.length < size;
  const rest = matches.slice(CARD.matches);
  return [
    hasMatches &&
      section(
        "Pages found",
        matches.slice(0, CARD.matches).map(line),
        rest.length > 0 && all(`${number(rest.length)} more`, rest),
      ),
    section(
      "The representative, and others",
      card.examples.map(asPage).map(line),
      pages?.length > card.examples.length && all(`All ${number(size)} pages`, pages),
    ),
  ];
}

function nearestRow(template, [id, score]) {
  const other = templateWithId.get(id);
  const link = { class: "near", title: "Compare the two" };
  return placeLink(`compare-${template.id}-${id}`, link, nameplate(other), html("b", {}, score.toFixed(2)));
}

function ruleRow({ field, selectors, patterns, records, drop, found, values }) {
  const step = (words, text) =>
    text && html("p", { class: "value" }, words && muted(words), html("code", {}, text), copyButton(text, "rule"));
  const tries = selectors.map((selector, at) => [step(at > 0 && "or else", selector), step("cut by", patterns[at])]);
  const given = html(
    "ul",
    {},
    values.map((value) => html("li", {}, html("bdi", {}, value))),
  );
  return html(
    "div",
    { class: "rule" },
    html("p", {}, html("b", {}, field), " ", muted(`on ${percent(found, 1)} of sampled pages`)),
    html("div", {}, step("in each", records), tries, step("without", drop.join(", "))),
    values.length ? given : html("p", {}, html("span", { class: "tag warning" }, "gave no value")),
  );
}

function ruleSection({ rules }) {
  if (!rules) return null;
  if (!rules.length) return section("Rules", muted("This template has no rule."));
  return section("Rules, and values that they gave", pagedList(rules, ruleRow, CARD.rules));
}

function cardBody(template, isWanted) {
  const { card, size } = template;
  const traits = [...card.classes.map((name) => `.${name}`), ...card.tags.map((name) => `<${name}>`)];
  const addresses = [
    card.patterns.length > 0 && countedList("URL patterns", card.patterns, card.patternCount, "pattern", size),
    card.regex && regexSection(card.regex),
    pageSections(template, isWanted),
  ];
  const likeness = [
    card.titles.length > 0 &&
      section(
        "Titles",
        card.titles.map((title) => html("p", { class: "title" }, html("bdi", {}, title))),
      ),
    card.hostCount > 1 && countedList("Hosts", card.hosts, card.hostCount, "host", size),
    traits.length > 0 && section("Set apart by", chips(traits)),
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

function templateCard(template, isWanted, isInFamily) {
  const change = changes.get(template.id);
  return html(
    "article",
    { class: `card panel${isInFamily ? " in-family" : ""}`, id: `template-${template.id}`, tabindex: -1 },
    cardHead(template),
    template.doubt && doubtNotice(template),
    change && changeDetails(change),
    ruleSection(template),
    template.card && cardBody(template, isWanted),
  );
}

function siteHeading(members) {
  const [{ site, isBare }] = members;
  const name = isBare ? "Smaller templates" : site || "Pages with no URL";
  const figures = `${counted(members.length, "template")}, ${counted(sum(members.map(({ size }) => size)), "page")}`;
  const links = members.length > 1 && members.slice(0, CARD.badges).map(badgeLink);
  return html("div", { class: "site" }, html("h2", {}, name), muted(figures), html("span", { class: "chips" }, links));
}

function grouped(some, key) {
  const groups = new Map();
  for (const template of some) groups.get(template[key])?.push(template) ?? groups.set(template[key], [template]);
  return (template) => groups.get(template[key]);
}

function templatesView(found, range, { isWanted, isGrouped }) {
  if (!isGrouped) return [pagedList(found, (template) => templateCard(template, isWanted), CARDS_AT_ONCE, range)];
  const [siteOf, familyOf] = [grouped(found, "sitePlace"), grouped(found, "familyPlace")];
  const draw = (template, before) => {
    const family = familyOf(template);
    const kinship = [html("b", {}, `Family ${template.family}`), ` ${family.length} templates that share a frame`];
    return [
      template.sitePlace !== before?.sitePlace && siteHeading(siteOf(template)),
      template.familyPlace !== before?.familyPlace && family.length > 1 && html("p", { class: "family" }, kinship),
      templateCard(template, isWanted, family.length > 1),
    ];
  };
  return [pagedList(found, draw, CARDS_AT_ONCE, range)];
}
