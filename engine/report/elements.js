// Building blocks. Strings only ever become text nodes or attribute values: nothing is parsed as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const HOST_COLOURS = 8;

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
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
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter(Boolean));
  return element;
}

const html = (tag, properties, ...children) => fill(document.createElement(tag), properties, children);
const svg = (tag, properties, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

// Every template in the file, by cluster id. Those past the cards have only a line.
const templates = [
  ...data.cards.map((card) => ({
    ...card,
    host: card.hosts[0]?.[0] ?? "",
    title: card.patterns[0]?.[0] ?? card.examples[0][0],
  })),
  ...data.lines.map(([size, cohesion, host, title]) => ({ size, cohesion, host, title })),
].map((template, id) => Object.assign(template, { id }));

// The hosts of the largest templates get a colour each; the rest are grey.
const colouredHosts = [...new Set(templates.map((template) => template.host))].slice(0, HOST_COLOURS);

function colourOf(template) {
  const place = colouredHosts.indexOf(template.host);
  return place < 0 ? "var(--other)" : `var(--host-${place})`;
}

const badge = (template) =>
  html("span", { class: "badge", style: { background: colourOf(template) } }, `#${template.id}`);

const patternText = (pattern) =>
  pattern.split(/(\{(?:n|id|slug|value)\})/).map((part, place) => (place % 2 ? html("var", {}, part) : part));

function pageLink([id, url, whole], host) {
  const title = url ? `${id}\n${url}` : id;
  if (!whole || !/^https?:\/\//i.test(url)) return html("span", { class: "page", title }, url || id);
  const address = url.replace(/^https?:\/\//i, "");
  const text = host && address.startsWith(`${host}/`) ? address.slice(host.length) : address;
  return html("a", { class: "page", href: url, title, target: "_blank", rel: "noopener noreferrer" }, text);
}
