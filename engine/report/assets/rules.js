// A template's rules of extraction, with some of the values that they gave.

const RULES_AT_ONCE = 8;
const RULE_WORDS = {
  summary:
    "A model chooses this text, and these selectors only sum up its choices. " +
    "Edit them in the saved rules, and they are followed exactly.",
  text: "A model chooses this text, and no selector sums up its choices.",
  title: "No selector is used: the title comes from each page's metadata.",
};

const ruleWords = ({ field, selectors, patterns, records, drop, values }) =>
  [field, selectors, patterns, records, drop, values].flat();

function ruleValue(value, page, host) {
  const what = value.endsWith("…") ? "excerpt" : "value";
  return html(
    "li",
    {},
    html("p", { class: "value" }, html("bdi", {}, value), copyButton(value, what)),
    pageLine(/^https?:\/\//i.test(page) ? { url: page, id: "" } : { url: "", id: page }, host),
  );
}

function ruleRow(rule, host, isMatch) {
  const { field, selectors, patterns, records, drop, found, values, pages } = rule;
  const step = (words, text) =>
    text && html("p", { class: "value" }, words && muted(words), html("code", {}, text), copyButton(text, "rule"));
  const tries = selectors.map((selector, at) => [step(at > 0 && "or else", selector), step("cut by", patterns[at])]);
  const remark = selectors.length ? rule.is_summary && RULE_WORDS.summary : RULE_WORDS[field];
  const given = values.map((value, at) => ruleValue(value, pages[at], host));
  return html(
    "div",
    { class: isMatch ? "rule match" : "rule" },
    html("p", {}, html("b", {}, field), " ", muted(`on ${percent(found, 1)} of sampled pages`)),
    html("div", {}, step("in each", records), tries, step("without", drop.join(", ")), remark && muted(remark)),
    values.length ? html("ul", {}, given) : html("p", {}, html("span", { class: "tag warning" }, "gave no value")),
  );
}

function ruleSection({ id, host, rules }, isMatch) {
  if (!rules) return null;
  if (!rules.length) return section("Rules", muted("This template has no rule."));
  const fits = (rule) => isMatch(joined(ruleWords(rule)));
  const isNamed = (rule) => isMatch(rule.field);
  const row = (rule) => ruleRow(rule, host, fits(rule));
  const list = pagedList(`${id} rules`, matchesFirst(matchesFirst(rules, fits), isNamed), row, RULES_AT_ONCE);
  return section("Rules, and values that they gave", list);
}
