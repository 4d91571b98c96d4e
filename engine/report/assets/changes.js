// What an update found: the templates that are new, changed and gone.

const CHANGES_AT_ONCE = 6;
const CHANGE_WORDS = {
  new: "No saved template fitted these pages",
  changed: "Parts that nearly all their pages had are missing",
  gone: "This crawl has none of their pages; they stay saved",
};

const changeTag = (id) =>
  changes.has(id) && html("span", { class: `tag ${changes.get(id).change}` }, changes.get(id).change);

const goneExample = ({ example, title }) =>
  pageLine(asPage(example), "", title && html("p", {}, html("bdi", {}, title)));

// `where` tells the card's copy from that at the top of the report.
function changeDetails({ id, change, previous, before, lost, gained, gone: remains }, where, isMatch = () => false) {
  const listed = (heading, names) => partChips(`${id} ${where} ${heading}`, matchesFirst(names, isMatch), isMatch);
  const parts = (heading, names) =>
    names.length > 0 &&
    html("div", { class: `difference ${heading.toLowerCase()}` }, muted(heading), html("div", {}, listed(heading, names)));
  const old = templateWithId.get(previous);
  const pages = before ? `${counted(before, "page")} in the crawl before` : "Gone in the crawl before too";
  return html(
    "div",
    { class: "change" },
    change !== "new" && muted(pages),
    remains && goneExample(remains),
    previous !== null && html("p", {}, muted("A redesign of "), old ? badgeLink(old) : `#${previous}`),
    parts("Lost", lost),
    parts("Gained", gained),
  );
}

function brokenSection({ id }, isMatch) {
  const fields = brokenFields(id);
  return fields.length > 0 && section("Rules that stopped matching", chips(fields, isMatch));
}

function changeColumn([kind, words]) {
  const [listed, count] = [[...changes.values()].filter(({ change }) => change === kind), data.changeCounts[kind] ?? 0];
  const row = (change) => {
    const template = templateWithId.get(change.id);
    const size = template.size > 0 && html("b", {}, counted(template.size, "page"));
    const link = placeLink(`template-${template.id}`, { class: "near" }, nameplate(template), size);
    return html("div", { class: "changed-row" }, link, changeDetails(change, "top"));
  };
  return html(
    "section",
    { class: `panel ${kind}`, id: `${kind}-templates` },
    html("h2", {}, `${number(count)} ${kind}`),
    count > 0 && [html("p", { class: "muted" }, words), pagedList(kind, listed, row, CHANGES_AT_ONCE)],
    listed.length < count && muted(`${number(count - listed.length)} more are in the table from --changes.`),
  );
}

function brokenRules() {
  const row = ({ cluster, field, matched, tried }) =>
    html(
      "div",
      { class: "changed-row" },
      placeLink(`template-${cluster}`, { class: "near" }, nameplate(templateWithId.get(cluster))),
      html("p", {}, html("b", {}, field), " ", muted(`matched ${number(matched)} of ${counted(tried, "page")} tried`)),
    );
  const heading = html("h2", {}, `${counted(data.brokenRules.length, "rule")} stopped matching`);
  return html(
    "section",
    { class: "panel warning", id: "broken-rules" },
    heading,
    pagedList("broken", data.brokenRules, row, CHANGES_AT_ONCE),
  );
}

function drawChanges() {
  byId("changes").hidden = !data.changes;
  if (!data.changes) return;
  byId("changes").replaceChildren();
  fill(byId("changes"), {}, [
    Object.entries(CHANGE_WORDS).map(changeColumn),
    data.brokenRules.length > 0 && brokenRules(),
  ]);
}
