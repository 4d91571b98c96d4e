// The heat map. It is one stop for the Tab key, and the arrow keys move within it.

const MAP = { margin: 28, leastCell: 17, leastForFingers: 26, leastForScore: 28 };
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

function mapCell(row, column, highest, showsScore, read) {
  const score = scoreBetween(row, column);
  const isItself = row === column;
  const names = [row, column].map((template) => `#${template.id} ${fullName(template)}`);
  // The shade stops short of the accent, so that the score can be read on every cell.
  const background = `color-mix(in srgb, var(--accent) ${4 + (54 * score) / highest}%, var(--panel))`;
  const tell = () => read(isItself ? [row] : [row, column], isItself ? null : score);
  return placeLink(
    isItself ? `template-${row.id}` : `compare-${row.id}-${column.id}`,
    {
      class: isItself ? "cell itself" : "cell",
      style: isItself ? {} : { background },
      tabindex: -1,
      "aria-label": isItself ? `Template ${names[0]}` : `Score ${score.toFixed(2)}: ${names.join(" and ")}`,
      mouseenter: tell,
      focus: tell,
    },
    showsScore && !isItself && score >= 0.005 && score.toFixed(2).replace(/^0/, ""),
  );
}

function moveInMap(event, cells) {
  if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [down, across] = ARROWS[event.key];
  const row = cells.findIndex((line) => line.includes(event.target));
  const next = cells[row + down]?.[cells[row].indexOf(event.target) + across];
  if (!next) return;
  for (const cell of cells.flat()) cell.tabIndex = cell === next ? 0 : -1;
  next.focus();
}

// As many of the largest templates as leave each cell large enough to hit.
function drawMap() {
  const room = byId("map").clientWidth - MAP.margin;
  const least = matchMedia("(max-width: 560px), (pointer: coarse)").matches ? MAP.leastForFingers : MAP.leastCell;
  const shown = data.map.order.filter((place) => place < Math.floor(room / least)).map((place) => crawled[place]);
  if (shown.length < 2) return byId("map").replaceChildren(muted("It takes two templates to compare."));
  // The deepest colour is the highest score, unless that would make strangers look alike.
  const others = (row) => shown.filter((column) => column !== row).map((column) => scoreBetween(row, column));
  const highest = Math.max(0.3, ...shown.flatMap(others));
  const readout = html("div", { class: "readout" });
  const read = (pair, score) => {
    const words = score === null ? "Its own card" : ["Score ", html("b", {}, score.toFixed(2))];
    readout.replaceChildren(html("p", {}, words), ...pair.map((template) => nameplate(template)));
  };
  const rest = () => readout.replaceChildren(muted("Point at a cell for its score. Choose it to compare the two."));
  const showsScores = room / shown.length >= MAP.leastForScore;
  const cells = shown.map((row) => shown.map((column) => mapCell(row, column, highest, showsScores, read)));
  cells[0][1].tabIndex = 0;
  const axis = (side) => (template) =>
    html("span", { class: `axis ${side}`, style: { borderColor: colourOf(template) } }, String(template.id));
  const grid = html(
    "div",
    {
      class: "grid",
      role: "group",
      "aria-label": "Scores between templates. Use the arrow keys.",
      style: { gridTemplateColumns: `auto repeat(${shown.length}, minmax(0, 64px))` },
      keydown: (event) => moveInMap(event, cells),
    },
    html("span", {}),
    shown.map(axis("top")),
    shown.map((row, down) => [axis("left")(row), cells[down]]),
  );
  const which = shown.length < crawled.length ? `The ${shown.length} largest, with similar ones` : "Similar templates are";
  const scale = html("span", { class: "scale" }, "0", html("i", {}), highest.toFixed(2));
  rest();
  byId("map").replaceChildren(
    html("p", { class: "key" }, html("span", {}, `${which} side by side`), scale),
    grid,
    readout,
  );
}
