// A page's structure as nested boxes, in reading order. A box's area follows its weight: see outline.py.

const OUTLINE = { label: 13, gap: 1.5, letter: 5.45 };
const [FRAME, MAIN, HOLDS_MAIN] = [1, 2, 4];
const KINDS = new Map(
  Object.entries({
    heading: "h1 h2 h3 h4 h5 h6 legend th dt",
    link: "a nav",
    media: "img picture svg video audio iframe canvas embed object figure",
    form: "form input button select textarea label fieldset",
    list: "ul ol dl li dd table thead tbody tr td",
  }).flatMap(([kind, tags]) => tags.split(" ").map((tag) => [tag, kind])),
);
const SHADES = {
  main: "main content",
  frame: "frame, as on the site's other templates",
  text: "box or text",
  heading: "heading",
  link: "link",
  media: "media",
  form: "form",
  list: "list or table",
  only: "only here",
  both: "in both, or optional",
};

const labelOf = (part) => partNames[part].split(" > ").at(-1);
const ownShade = (part, marks) => (marks & FRAME ? "frame" : (KINDS.get(labelOf(part).match(/^[\w-]*/)[0]) ?? "text"));

// Halves the parts, keeping their order, until each has a box. Wide boxes are preferred, as labels are wide.
function tile(parts, x, y, width, height, stacked) {
  if (parts.length === 1) return [[parts[0], x, y, width, height]];
  const weights = parts.map(([, , weight]) => weight + 3);
  const total = sum(weights);
  let [cut, before] = [1, weights[0]];
  while (cut < parts.length - 1 && before + weights[cut] / 2 < total / 2) before += weights[cut++];
  const [first, rest, share] = [parts.slice(0, cut), parts.slice(cut), before / total];
  const line = OUTLINE.label + 3;
  const isThin = height * Math.min(share, 1 - share) < line;
  if (isThin ? height < 3 * line && width > 70 : !stacked && width > 2.6 * height) {
    const left = width * share;
    return [...tile(first, x, y, left, height), ...tile(rest, x + left, y, width - left, height)];
  }
  const top = height < 2 * line ? height * share : Math.min(Math.max(height * share, line), height - line);
  return [...tile(first, x, y, width, top, stacked), ...tile(rest, x, y + top, width, height - top, stacked)];
}

function drawPart(drawing, [part, size, , marks, ...children], left, top, outerWidth, outerHeight) {
  const { gap, letter } = OUTLINE;
  const [x, y, width, height] = [left + gap, top + gap, outerWidth - 2 * gap, outerHeight - 2 * gap];
  if (width < 2 || height < 2) return;
  const [label, shade, room] = [labelOf(part), drawing.shadeOf(part, marks), height - OUTLINE.label - gap];
  const isOpen = children.length > 0 && room >= 8 && width >= 20;
  const isMain = marks & MAIN || (marks & HOLDS_MAIN && !isOpen);
  drawing.shades.add(shade);
  if (isMain) drawing.shades.add("main");
  const tip = `${label}${size > 1 ? `, holding ${counted(size - 1, "part")}` : ""}: ${SHADES[isMain ? "main" : shade]}`;
  const look = `${shade} ${isOpen ? "holder" : "leaf"}${isMain ? " main" : ""}`;
  drawing.shapes.push(svg("rect", { x, y, width, height, rx: 3, class: look }, svg("title", {}, tip)));
  const letters = Math.floor((width - 6) / letter);
  if (height >= 10 && letters >= Math.min(label.length, 3)) {
    const text = label.length > letters ? `${label.slice(0, letters - 1)}…` : label;
    const place = { x: x + 4, y: y + Math.min(10.5, height / 2 + 3), class: isMain ? "main" : shade };
    drawing.shapes.push(svg("text", place, text));
  }
  if (!isOpen) return;
  for (const box of tile(children, x + gap, y + OUTLINE.label, width - 2 * gap, room)) drawPart(drawing, ...box);
}

function outlineFigure({ outline: [, size, , , ...children] }, width, height, shadeOf = ownShade) {
  const drawing = { shapes: [], shades: new Set(), shadeOf };
  if (!children.length) return muted("Its pages have no elements to draw.");
  for (const box of tile(children, 0, 0, width, height, true)) drawPart(drawing, ...box);
  const drawn = drawing.shapes.filter((shape) => shape.tagName === "rect").length;
  const key = Object.entries(SHADES).filter(([shade]) => drawing.shades.has(shade));
  const caption = html(
    "figcaption",
    { class: "key" },
    key.map(([shade, words]) => html("span", {}, html("i", { class: shade }), words)),
    drawn < size - 1 && html("span", {}, `${drawn} of ${counted(size - 1, "part")} drawn`),
  );
  const view = { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Outline of the representative page" };
  return html("figure", { class: "outline" }, svg("svg", view, drawing.shapes), caption);
}
