// The chart of sizes.

const BARS = 12;

const bar = (value, most, colour) => [
  html("span", { class: "bar" }, html("i", { style: { width: `${(100 * value) / most}%`, background: colour } })),
  html("b", { class: "pages" }, number(value)),
  muted(percent(value, data.pages)),
];

// Where every page of the crawl went.
function shareStrip(largest) {
  const shown = sum(largest.map((template) => template.size));
  const rest = [
    [data.pages - shown - data.unclustered - data.unusable, "other", "in smaller templates"],
    [data.unclustered, "unclustered", "unclustered"],
    [data.unusable, "unusable", "unusable"],
  ].filter(([pages]) => pages);
  const piece = (pages, background, title) => html("i", { title, style: { flexGrow: pages, background } });
  const key = ([pages, colour, words]) =>
    html("span", {}, piece(0, `var(--${colour})`, words), `${number(pages)} ${words}`);
  return [
    html(
      "div",
      { class: "strip" },
      largest.map((template) => piece(template.size, colourOf(template), `#${template.id} ${fullName(template)}`)),
      rest.map(([pages, colour, words]) => piece(pages, `var(--${colour})`, words)),
    ),
    html("p", { class: "key" }, largest.length > 0 && html("span", {}, "Colours follow the site"), rest.map(key)),
  ];
}

// All templates, however many, by powers of ten.
function sizeClasses() {
  const classes = new Map();
  for (const size of data.sizes) {
    const low = 10 ** (String(size).length - 1);
    const [members, pages] = classes.get(low) ?? [0, 0];
    classes.set(low, [members + 1, pages + size]);
  }
  const most = Math.max(...[...classes.values()].map(([, pages]) => pages));
  const row = ([low, [members, pages]]) => {
    const name = `${counted(members, "template")} of ${number(low)} to ${number(10 * low - 1)} pages`;
    return html("div", { class: "bar-row" }, html("span", {}, name), bar(pages, most, "var(--other)"));
  };
  return [html("h4", {}, `All ${counted(crawled.length, "template")}`), [...classes].map(row)];
}

function drawSizes() {
  const largest = crawled.slice(0, BARS);
  const row = (template) => {
    const hasTwin = largest.some((other) => other !== template && fullName(other) === fullName(template));
    const plate = nameplate(template, hasTwin && template.card?.titles[0] && muted(`“${template.card.titles[0]}”`));
    const figures = bar(template.size, largest[0].size, colourOf(template));
    return placeLink(`template-${template.id}`, { class: "bar-row" }, plate, figures);
  };
  fill(byId("sizes"), {}, [shareStrip(largest), largest.map(row), crawled.length > BARS && sizeClasses()]);
}
