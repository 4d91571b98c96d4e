// The chart of sizes and the heat map.

const BARS = 12;

function barRow(tag, properties, name, value, most, colour, note) {
  const bar = html("i", { style: { width: `${(100 * value) / most}%`, background: colour } });
  return html(
    tag,
    { class: "bar-row", ...properties },
    html("span", { class: "name" }, name),
    html("span", { class: "bar" }, bar),
    html("b", {}, number(value)),
    html("span", { class: "muted" }, note),
  );
}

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
      largest.map((template) => piece(template.size, colourOf(template), `#${template.id} ${template.title}`)),
      rest.map(([pages, colour, words]) => piece(pages, `var(--${colour})`, words)),
    ),
    html("p", { class: "key muted" }, rest.map(key)),
  ];
}

// All templates, however many, by powers of ten.
function sizeClasses() {
  const classes = new Map();
  for (const [size, count] of data.sizeCounts) {
    const low = 10 ** (String(size).length - 1);
    const [members, pages] = classes.get(low) ?? [0, 0];
    classes.set(low, [members + count, pages + size * count]);
  }
  const most = Math.max(...[...classes.values()].map(([, pages]) => pages));
  const row = ([low, [members, pages]]) => {
    const name = `${counted(members, "template")} of ${number(low)} to ${number(10 * low - 1)} pages`;
    return barRow("div", {}, name, pages, most, "var(--other)", percent(pages, data.pages));
  };
  return [html("h3", {}, `All ${counted(data.templates, "template")}`), [...classes].reverse().map(row)];
}

function drawSizes(visit) {
  const largest = templates.slice(0, BARS);
  const row = (template) =>
    barRow(
      "button",
      { type: "button", title: template.host + template.title, click: () => visit(template.id) },
      [badge(template), html("span", { class: "muted" }, template.host), patternText(template.title)],
      template.size,
      largest[0].size,
      colourOf(template),
      percent(template.size, data.pages),
    );
  fill(byId("sizes"), {}, [shareStrip(largest), largest.map(row), data.templates > BARS && sizeClasses()]);
}

function drawMap(visit) {
  const { order, scores } = data.map;
  if (order.length < 2) {
    return fill(byId("map"), {}, [html("p", { class: "muted" }, "It takes two templates to compare.")]);
  }
  const [margin, side] = [30, 360];
  // The deepest colour is the highest score, unless that would make strangers look alike.
  const highest = Math.max(0.3, ...scores.flatMap((line, row) => line.filter((_, column) => column !== row)));
  const step = side / order.length;
  const which = order.length < data.templates ? `the ${order.length} largest templates` : "templates";
  const legend = `Scores between the representatives of ${which}, like beside like.`;
  const readout = html("p", { class: "readout muted" }, legend);
  const named = (id) => `#${id} ${templates[id].host}${templates[id].title}`;
  const text = (x, y, size, words, more) => svg("text", { x, y, "font-size": size, ...more }, words);
  const shapes = order.map((row, down) => {
    const middle = margin + (down + 0.5) * step;
    const [size, colour] = [Math.min(12, step * 0.72), colourOf(templates[row])];
    const band = { rx: 1, style: { fill: colour } };
    const cells = order.map((column, across) => {
      const [x, y, score] = [margin + across * step, margin + down * step, scores[row][column]];
      const cell = svg("rect", {
        ...{ x: x + 0.5, y: y + 0.5, width: step - 1, height: step - 1, rx: Math.min(4, step / 8) },
        class: row === column ? "cell itself" : "cell",
        "fill-opacity": row === column ? 1 : 0.05 + (0.95 * score) / highest,
        mouseenter: () => (readout.textContent = `${score.toFixed(2)}: ${named(row)} and ${named(column)}`),
        click: () => visit(row),
      });
      const shown = step >= 26 && row !== column && score >= 0.005;
      const ink = { class: score > 0.65 * highest ? "on-strong" : "" };
      return [cell, shown && text(x + step / 2, y + step / 2, 10.5, score.toFixed(2).replace(/^0/, ""), ink)];
    });
    return [
      text(margin - 16, middle, size, String(row)),
      text(middle, margin - 14, size, String(row), step < 16 && { transform: `rotate(-90 ${middle} ${margin - 14})` }),
      svg("rect", { x: margin - 5, y: middle - step / 2 + 0.5, width: 3, height: step - 1, ...band }),
      svg("rect", { x: middle - step / 2 + 0.5, y: margin - 5, width: step - 1, height: 3, ...band }),
      ...cells.flat(),
    ];
  });
  const view = { viewBox: `0 6 ${margin + side} ${margin + side - 6}`, role: "img", "aria-label": legend };
  const chart = svg("svg", { ...view, mouseleave: () => (readout.textContent = legend) }, shapes);
  const scale = html("p", { class: "scale muted" }, "0", html("i", {}), highest.toFixed(2));
  fill(byId("map"), {}, [chart, html("div", { class: "caption" }, readout, scale)]);
}
