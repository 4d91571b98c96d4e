// A page's structure as nested boxes, in reading order. A box's area follows the number of parts in it.

const OUTLINE = { width: 250, height: 330, label: 12, gap: 1.5, letter: 4.9 };
const KINDS = new Map(
  Object.entries({
    heading: "h1 h2 h3 h4 h5 h6 legend th dt",
    link: "a nav",
    media: "img picture svg video audio iframe canvas embed object figure",
    form: "form input button select textarea label fieldset",
    list: "ul ol dl li dd table thead tbody tr td",
  }).flatMap(([kind, tags]) => tags.split(" ").map((tag) => [tag, kind])),
);

// Halves the parts, keeping their order, until each has a box. Wide boxes are preferred, as labels are wide.
function tile(parts, x, y, width, height, stacked) {
  if (parts.length === 1) return [[parts[0], x, y, width, height]];
  const weights = parts.map(([, size]) => size + 0.5);
  const total = sum(weights);
  let [cut, before] = [1, weights[0]];
  while (cut < parts.length - 1 && before + weights[cut] / 2 < total / 2) before += weights[cut++];
  const [first, rest, share] = [parts.slice(0, cut), parts.slice(cut), before / total];
  const lowest = height * Math.min(share, 1 - share);
  if (lowest < OUTLINE.label + 3 ? width > 70 : !stacked && width > 2.6 * height) {
    const left = width * share;
    return [...tile(first, x, y, left, height), ...tile(rest, x + left, y, width - left, height)];
  }
  const top = height * share;
  return [...tile(first, x, y, width, top, stacked), ...tile(rest, x, y + top, width, height - top, stacked)];
}

function drawPart(shapes, [label, size, ...children], left, top, outerWidth, outerHeight) {
  const { gap, letter } = OUTLINE;
  const [x, y, width, height] = [left + gap, top + gap, outerWidth - 2 * gap, outerHeight - 2 * gap];
  if (width < 2 || height < 2) return;
  const kind = KINDS.get(label.match(/^[\w-]*/)[0]) ?? (size > 1 ? "box" : "text");
  const tip = size > 1 ? `${label}, holding ${counted(size - 1, "part")}` : label;
  const shade = `${kind} ${size > 1 ? "holder" : "leaf"}`;
  shapes.push(svg("rect", { x, y, width, height, rx: 3, class: shade }, svg("title", {}, tip)));
  const letters = Math.floor((width - 5) / letter);
  if (height >= 9 && letters >= Math.min(label.length, 3)) {
    const text = label.length > letters ? `${label.slice(0, letters - 1)}…` : label;
    shapes.push(svg("text", { x: x + 3.5, y: y + Math.min(9.5, height / 2 + 2.8) }, text));
  }
  const room = height - OUTLINE.label - gap;
  if (children.length && room >= 8 && width >= 20) {
    for (const box of tile(children, x + gap, y + OUTLINE.label, width - 2 * gap, room)) drawPart(shapes, ...box);
  }
}

function outlineFigure([, size, ...children]) {
  const { width, height } = OUTLINE;
  const shapes = [];
  if (children.length) for (const box of tile(children, 0, 0, width, height, true)) drawPart(shapes, ...box);
  const [drawn, parts] = [shapes.filter((shape) => shape.tagName === "rect").length, size - 1];
  const caption = drawn < parts ? `${drawn} of ${counted(parts, "part")} drawn` : counted(parts, "part");
  const view = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Outline of the structure" };
  return html("figure", { class: "outline" }, svg("svg", view, shapes), html("figcaption", {}, caption));
}
