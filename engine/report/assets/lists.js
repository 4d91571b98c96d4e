// Lists that grow when asked, and folds.

// By each list's key, how far it has been drawn, or that its fold is open. report.js keeps it in the history.
let opened = {};
const announceOpened = () => dispatchEvent(new Event("opened"));

// Draws `items[range.from:range.to]`, with buttons that widen the range and move the focus to what is new.
// `draw(item, before)` gives the item's element, after any headings that it needs.
function rangedList(items, draw, step, range, onWiden) {
  const list = html("div", { class: "list" });
  const drawn = (from, to) =>
    items.slice(from, to).map((item, place) => [draw(item, items[from + place - 1])].flat().filter(Boolean));
  const widener = (words, widen) => {
    const button = html("button", { type: "button", class: "more" });
    button.addEventListener("click", () => {
      const next = widen().at(-1);
      label();
      focusOn(next, "nearest");
      onWiden?.();
      announceOpened();
    });
    return Object.assign(button, { words });
  };
  const earlier = widener("earlier", () => {
    const added = drawn(Math.max(0, range.from - step), range.from);
    range.from -= added.length;
    list.prepend(...added.flat());
    return added.at(-1);
  });
  const later = widener("more", () => {
    const added = drawn(range.to, (range.to += step));
    list.append(...added.flat());
    return added[0];
  });
  function label() {
    for (const [button, left] of [
      [earlier, range.from],
      [later, items.length - range.to],
    ]) {
      button.hidden = left <= 0;
      button.textContent = `Show ${Math.min(left, step)} ${button.words}${left > step ? ` of ${number(left)}` : ""}`;
    }
  }
  label();
  list.append(...drawn(range.from, range.to).flat());
  return html("div", {}, earlier, list, later);
}

function pagedList(key, items, draw, step) {
  const range = { from: 0, to: opened[key] ?? step };
  return rangedList(items, draw, step, range, () => (opened[key] = range.to));
}

function focusOn(element, block) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: element.offsetHeight > innerHeight / 2 ? "start" : block });
}

// Its content is drawn when it is first opened.
function folded(key, summary, draw) {
  const details = html("details", { open: opened[key] && "" }, html("summary", {}, summary));
  const drawOnce = () => details.open && details.children.length === 1 && fill(details, {}, [draw()]);
  drawOnce();
  details.addEventListener("toggle", () => {
    drawOnce();
    if (details.open === Boolean(opened[key])) return;
    if (details.open) opened[key] = true;
    else delete opened[key];
    announceOpened();
  });
  return details;
}

// What a search asked for comes first, so that it is in view.
const matchesFirst = (items, isMatch) => [...items.filter(isMatch), ...items.filter((item) => !isMatch(item))];
