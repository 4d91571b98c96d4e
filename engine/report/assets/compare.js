// Two templates side by side, with the parts that only one has.

const PARTS_SHOWN = 12;
const CHOICES_SHOWN = 30;

function partChips(key, names, isMatch) {
  const rest = names.slice(PARTS_SHOWN);
  return [
    chips(names.slice(0, PARTS_SHOWN), isMatch),
    rest.length > 0 && folded(key, `${number(rest.length)} more`, () => chips(rest, isMatch)),
  ];
}

// A part that is merely optional in the other template is not this one's alone.
function partsOnlyIn({ card }, { card: other }) {
  const seen = new Set([...other.usual, ...other.rare]);
  return new Set(card.usual.filter((part) => !seen.has(part)));
}

function comparedSide(template, other) {
  const { id, size, card } = template;
  const head = html(
    "div",
    {},
    placeLink(`template-${id}`, { class: "near" }, nameplate(template)),
    html(
      "p",
      { class: "muted title" },
      counted(size, "page"),
      card?.titles[0] && [" · ", html("bdi", {}, card.titles[0])],
    ),
  );
  if (!card) return html("div", { class: "side" }, head, muted("This file has no drawing of it."));
  const drawing = innerWidth > 700 ? [460, 340] : [165, 300];
  if (!other.card) return html("div", { class: "side" }, head, outlineFigure(card, ...drawing));
  const only = partsOnlyIn(template, other);
  const hasClass = (name) => !/[>[]/.test(name);
  const names = [...only].map((part) => partNames[part]).sort((a, b) => hasClass(b) - hasClass(a));
  return html(
    "div",
    { class: "side" },
    head,
    section(`Only in #${id}: ${counted(names.length, "part")}`, partChips(`${id} beside ${other.id}`, names)),
    outlineFigure(card, ...drawing, (part) => (only.has(part) ? "only" : "both")),
  );
}

function drawComparison(one, other) {
  const score = scoreBetween(one, other);
  const usual = new Set(other.card?.usual);
  const shared = one.card && other.card && one.card.usual.filter((part) => usual.has(part));
  const facts = [
    score !== undefined && `Score ${score.toFixed(2)}`,
    shared && `${counted(shared.length, "part")} in both`,
  ];
  byId("compared").textContent = `#${one.id} beside #${other.id}`;
  byId("likeness").textContent = facts.filter(Boolean).join(" · ");
  byId("sides").replaceChildren(comparedSide(one, other), comparedSide(other, one));
  byId("choosing").hidden = true;
}

// The nearest come first, until a search says what is wanted.
function drawChoices(one) {
  const query = byId("other").value;
  const nearest = query ? [] : (one.card?.nearest ?? []).map(([id]) => id);
  const ids = new Set([...nearest, ...search(query, "largest").templates.map(({ id }) => id)]);
  const others = [...ids].map((id) => templateWithId.get(id)).filter((other) => other !== one && other.size);
  const row = (other) => {
    const size = html("b", {}, counted(other.size, "page"));
    return placeLink(`compare-${one.id}-${other.id}`, { class: "near" }, nameplate(other), size);
  };
  const list = rangedList(others, row, CHOICES_SHOWN, { from: 0, to: CHOICES_SHOWN });
  byId("choices").replaceChildren(others.length ? list : muted("No other template matches."));
}

function drawChooser(one) {
  byId("compared").textContent = `Compare #${one.id} with…`;
  byId("likeness").textContent = "";
  byId("sides").replaceChildren();
  byId("choosing").hidden = false;
  byId("other").value = "";
  byId("other").oninput = () => drawChoices(one);
  drawChoices(one);
}
