// A card for each template, and the lists of pages that are in none.

const part = (heading, ...content) => html("div", {}, html("h4", {}, heading), ...content);

function cardHead(template) {
  const others = template.hostCount > 1 ? ` and ${counted(template.hostCount - 1, "other host")}` : "";
  const hosts = (template.hosts ?? []).map(([host, pages]) => `${host}: ${number(pages)}`).join("\n");
  const group = template.group && template.group !== template.host ? ` (group ${template.group})` : "";
  const figure = (value, name) => html("p", { class: "figure" }, html("b", {}, value), name);
  return html(
    "div",
    { class: "card-head" },
    badge(template),
    html(
      "div",
      { class: "card-title" },
      html("h3", { title: template.title }, patternText(template.title)),
      html("p", { class: "muted", title: hosts }, template.host + others + group),
    ),
    figure(number(template.size), template.size === 1 ? "page" : "pages"),
    figure(template.cohesion.toFixed(2), "cohesion"),
  );
}

function patternList({ patterns, morePatterns: [more, theirPages], size }) {
  const row = ([pattern, pages]) =>
    html(
      "p",
      { class: "pattern", title: pattern, style: { backgroundSize: `${(100 * pages) / size}% 100%` } },
      html("code", {}, patternText(pattern)),
      html("span", { class: "muted" }, number(pages)),
    );
  const rest = `and ${counted(more, "rarer pattern")}, on ${counted(theirPages, "page")}`;
  return part("URL patterns", patterns.map(row), more > 0 && html("p", { class: "muted" }, rest));
}

function nearestButton([id, score], visit) {
  const other = templates[id];
  const value = html("b", {}, score.toFixed(2));
  if (!other) return html("p", { class: "near" }, html("span", {}, `#${id}, not in this file`), value);
  const action = { class: "near", type: "button", title: other.host + other.title, click: () => visit(id) };
  return html("button", action, badge(other), html("code", {}, patternText(other.title)), value);
}

function card(template, visit) {
  const properties = { class: "card panel", id: `template-${template.id}`, tabindex: -1 };
  if (!template.outline) return html("article", properties, cardHead(template));
  const traits = [...template.classes.map((name) => `.${name}`), ...template.tags.map((name) => `<${name}>`)];
  const first = html("span", { class: "muted" }, "representative");
  const example = (page, place) => html("p", { class: "example" }, pageLink(page, template.host), !place && first);
  const details = html(
    "div",
    { class: "details" },
    template.patterns.length > 0 && patternList(template),
    part("Examples", template.examples.map(example)),
    traits.length > 0 &&
      part("Set apart by", html("p", { class: "chips" }, traits.map((trait) => html("code", {}, trait)))),
    template.nearest.length > 0 && part("Nearest", template.nearest.map((near) => nearestButton(near, visit))),
  );
  const body = html("div", { class: "card-body" }, outlineFigure(template.outline), details);
  return html("article", properties, cardHead(template), body);
}

function strayList(count, noun, pages, about) {
  if (!count) return null;
  const some = pages.length < count ? ` The first ${pages.length} are listed; the table of pages has all.` : "";
  const line = (page) => html("li", {}, pageLink(page), page[3] && html("span", { class: "muted" }, page[3]));
  return html(
    "details",
    { class: "panel" },
    html("summary", {}, counted(count, noun)),
    html("p", { class: "muted" }, about + some),
    html("ul", {}, pages.map(line)),
  );
}
