// The headline, the totals and the theme.

const THEME_KEY = "pagekin-theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function drawHeader() {
  const clustered = data.pages - data.unclustered - data.unusable;
  const figure = (tab, value, name) => {
    const words = [html("b", {}, value), " ", name];
    return TABS[tab].total ? placeLink(tab, { class: "figure" }, words) : html("p", { class: "figure" }, words);
  };
  const headline = `${counted(crawled.length, "template")} in ${counted(data.pages, "page")}`;
  byId("headline").textContent = headline + andGone(gone.length);
  byId("settings").textContent = data.settings;
  fill(byId("figures"), {}, [
    figure("templates", percent(clustered, data.pages), "in a template"),
    figure("unclustered", number(data.unclustered), "unclustered"),
    figure("unusable", number(data.unusable), "unusable"),
    skippedRecords > 0 && figure("skipped", number(skippedRecords), "skipped"),
  ]);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = theme === "dark" ? "Light" : "Dark";
}

// A browser may forbid storage. The choice then lasts until the page is left.
function withStorage(work) {
  try {
    return work(localStorage);
  } catch {}
}

const systemTheme = () => (prefersDark.matches ? "dark" : "light");
const restoreTheme = () => setTheme(withStorage((storage) => storage.getItem(THEME_KEY)) ?? systemTheme());

// Switching back to the system's theme follows the system again.
function switchTheme() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  setTheme(theme);
  if (theme === systemTheme()) withStorage((storage) => storage.removeItem(THEME_KEY));
  else withStorage((storage) => storage.setItem(THEME_KEY, theme));
}

restoreTheme();
prefersDark.addEventListener("change", restoreTheme);
byId("theme").addEventListener("click", switchTheme);
