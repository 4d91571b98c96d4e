// Building blocks. Strings only ever become text nodes or attribute values: nothing is parsed as markup.

const SITE_COLOURS = 8;
const NOTES = { error: "error page", redirect: "redirect stub", challenge: "bot challenge", shell: "empty shell" };

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + value, 0);

function percent(part, whole) {
  const share = (100 * part) / whole;
  if (part > 0 && share < 0.1) return "<0.1%";
  if (part < whole && share > 99.9) return ">99.9%";
  return `${Number(share.toFixed(share < 10 || share > 99 ? 1 : 0))}%`;
}

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, properties, ...children) => fill(document.createElement(tag), properties, children);
const svg = (tag, properties, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
const muted = (...children) => html("span", { class: "muted" }, ...children);
const notice = (...children) => html("p", { class: "notice" }, ...children);
const section = (heading, ...content) => html("div", { class: "part" }, html("h4", {}, heading), ...content);
const chips = (names, isMatch) =>
  html(
    "p",
    { class: "chips" },
    names.map((name) => html("code", { class: isMatch?.(name) ? "match" : undefined }, name)),
  );

// A place in the report, such as `template-3`. report.js follows these links.
const placeLink = (place, properties, ...children) => html("a", { href: `#${place}`, ...properties }, ...children);

// The sites of the largest templates get a colour each; the rest are grey.
const colouredSites = [...new Set(templates.slice(0, 1000).map(({ site }) => site))].slice(0, SITE_COLOURS);

function colourOf(template) {
  const place = template.isBare ? -1 : colouredSites.indexOf(template.site);
  return place < 0 ? "var(--other)" : `var(--site-${place})`;
}

const badge = (template) =>
  html("span", { class: "badge", style: { background: colourOf(template) } }, `#${template.id}`);
const badgeLink = (template) => placeLink(`template-${template.id}`, { title: fullName(template) }, badge(template));
const noteTag = (note) => note && html("span", { class: "tag warning" }, NOTES[note] ?? note);
const fullName = ({ name, host, label }) => (name ? `${name} (${host}${label})` : host + label);

// Placeholders stand out, and a line may break before each step of a path or a query.
const breakable = (text) =>
  text.split(/(?=[/?&])/).flatMap((step) => (/^[/?&]/.test(step) ? [html("wbr", {}), step] : step));
const patternText = (pattern) =>
  pattern
    .split(/(\{(?:n|id|slug|value)\})/)
    .flatMap((part, place) => (place % 2 ? html("var", {}, part) : breakable(part)));

// The pattern comes first and is never cut, as it is what tells a site's templates apart.
function nameplate(template, ...more) {
  const { name, host, label, note } = template;
  const pattern = html("bdi", { class: "label" }, patternText(label));
  const words = [name && html("b", {}, name), pattern, muted(host), noteTag(note), ...more].filter(Boolean);
  return html(
    "span",
    { class: "nameplate" },
    badge(template),
    " ",
    html(
      "span",
      {},
      words.map((word) => [word, " "]),
    ),
  );
}

function copyButton(value, what) {
  if (value.length >= data.longest) return muted("(cut short)");
  const label = `Copy ${what}`;
  const button = html("button", { type: "button", class: "copy", "aria-label": label, title: label });
  button.addEventListener("click", async () => {
    const copied = await copy(value);
    byId("spoken").textContent = copied ? `Copied ${value}` : "The browser did not allow copying";
    button.classList.add(copied ? "copied" : "refused");
    setTimeout(() => button.classList.remove("copied", "refused"), 1500);
  });
  return button;
}

async function copy(value) {
  try {
    await navigator.clipboard.writeText(value);
    return true;
  } catch {
    // A report that is served over plain HTTP has no `navigator.clipboard`.
    const supply = (event) => (event.clipboardData.setData("text/plain", value), event.preventDefault());
    document.addEventListener("copy", supply, { once: true });
    return document.execCommand("copy");
  }
}
