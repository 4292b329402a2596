// @ts-check
// Draws the page from its data. Text from the data only ever becomes a text node or an attribute's value.

/** @typedef {{label: string, roots: number[]}} Bar */
/** @typedef {{name: string, bars: Bar[]}} Chart */
/** @typedef {{heading: string, charts: Chart[]}} Section */
/** @typedef {{severity: string, rule: string, place: string, message: string, help: string}} Finding */
/** @typedef {{path: string, status: string, reason: string, tool: string, findings: Finding[]}} Root */
/** @typedef {{path: string, message: string}} Failure */
/** @typedef {{moves: Chart[], sections: Section[], roots: Root[], caveats: string[], failures: Failure[]}} Data */
/** @typedef {Root & {index: number, errors: number, warnings: number, uses: string[], words?: string}} Row */
/** @typedef {"path" | "status" | "tool" | "errors" | "warnings"} Column */

const STATUSES = ["blocked", "repairable", "not checked", "ready", "done"];
const ROWS_AT_ONCE = 100;
const CHARTS_SHOWN = 3;
const BARS_SHOWN = 4;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const filter = /** @type {HTMLInputElement} */ (byId("filter"));
const statusChoice = /** @type {HTMLSelectElement} */ (byId("status"));
const collator = new Intl.Collator("en", { numeric: true });

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/** @type {Row[]} */
const rows = data.roots.map((root, index) => ({
  ...root,
  index,
  errors: root.findings.filter((finding) => finding.severity === "error").length,
  warnings: root.findings.filter((finding) => finding.severity === "warning").length,
  uses: [],
}));

/** @type {{column: Column, direction: number, chosen: ?Set<number>, matching: Row[], drawn: number}} */
const view = { column: "status", direction: 1, chosen: null, matching: [], drawn: 0 };

/** @type {(tag: string, attributes: Record<string, string>, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @type {(number: number, noun: string) => string} */
function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * Its contents are made when it is first opened.
 * @type {(summary: string, contents: () => Node[]) => HTMLElement}
 */
function folded(summary, contents) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => contents().forEach((node) => details.append(node)), { once: true });
  return details;
}

/** @type {<T>(items: T[], shown: number, noun: string, draw: (item: T) => Node) => Node[]} */
function firstFew(items, shown, noun, draw) {
  if (items.length <= shown + 1) return items.map(draw);
  const rest = folded(count(items.length - shown, noun), () => items.slice(shown).map(draw));
  return [...items.slice(0, shown).map(draw), rest];
}

// The charts.

/**
 * A button that limits the table to the roots of one bar.
 * @type {(chart: Chart, bar: Bar, attributes: Record<string, string>, ...children: (Node | string)[]) => HTMLElement}
 */
function chooser(chart, bar, attributes, ...children) {
  const name = `${chart.name}: ${bar.label}`;
  const label = `${name}, ${count(bar.roots.length, "root")}`;
  const button = element("button", { type: "button", "aria-pressed": "false", "aria-label": label, ...attributes }, ...children);

  button.addEventListener("click", () => {
    const wasChosen = button.ariaPressed === "true";
    choose(wasChosen ? null : new Set(bar.roots), name);
    button.ariaPressed = String(!wasChosen);
    if (!wasChosen) byId("chosen").focus();
  });
  return button;
}

/** @type {(roots: ?Set<number>, name: string) => void} */
function choose(roots, name) {
  document.querySelectorAll('[aria-pressed="true"]').forEach((button) => (button.ariaPressed = "false"));
  view.chosen = roots;
  byId("chosen").hidden = roots === null;
  byId("chosen").textContent = `Only ${name} (show all)`;
  update();
}

/** @type {(chart: Chart) => HTMLElement} */
function drawMove(chart) {
  const filled = chart.bars.filter((bar) => bar.roots.length > 0);
  const parts = filled.map((bar) => element("span", { "data-status": bar.label, style: `flex: ${bar.roots.length}` }));
  const legend = chart.bars.map((bar) =>
    chooser(chart, bar, { "data-status": bar.label }, `${bar.roots.length.toLocaleString("en")} ${bar.label}`),
  );

  return element(
    "section",
    {},
    element("h2", {}, `The move to ${chart.name}`),
    element("div", { class: "stack", "aria-hidden": "true" }, ...parts),
    element("div", { class: "legend" }, ...legend),
  );
}

/** @type {(chart: Chart) => HTMLElement} */
function drawChart(chart) {
  const bars = firstFew(chart.bars, BARS_SHOWN, "other", (bar) =>
    chooser(
      chart,
      bar,
      { class: "bar" },
      element("span", {}, bar.label),
      element("span", { class: "fill", style: `width: ${(100 * bar.roots.length) / rows.length}%` }),
      element("span", { class: "number" }, bar.roots.length.toLocaleString("en")),
    ),
  );
  return element("div", {}, element("h3", {}, chart.name), ...bars);
}

/** @type {(section: Section) => HTMLElement} */
function drawSection(section) {
  return element("section", {}, element("h2", {}, section.heading), ...firstFew(section.charts, CHARTS_SHOWN, "other", drawChart));
}

// The table.

/** @type {(text: string) => (Node | string)[]} */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? element("code", {}, part) : part));
}

/** @type {(finding: Finding) => HTMLElement} */
function drawFinding(finding) {
  const place = finding.place && `${finding.place}: `;
  return element(
    "li",
    {},
    element("span", { class: "status", "data-status": finding.severity }, finding.severity),
    ` ${finding.rule}: `,
    ...withCode(finding.message),
    element("div", { class: "help" }, place, ...withCode(finding.help)),
  );
}

/** @type {(row: Row) => HTMLElement} */
function drawRow(row) {
  const details = folded(row.path, () => {
    const list = element("ul", {});
    row.findings.forEach((finding) => list.append(drawFinding(finding)));
    return [list, element("div", { class: "help" }, row.uses.join("; "))];
  });
  const status = element("span", { class: "status", "data-status": row.status }, row.status);

  return element(
    "tr",
    {},
    element("td", {}, details),
    element("td", {}, status, element("div", { class: "reason" }, row.reason)),
    element("td", {}, row.tool),
    element("td", { class: "number", "data-name": "Errors" }, String(row.errors)),
    element("td", { class: "number", "data-name": "Warnings" }, String(row.warnings)),
  );
}

/** @type {() => void} */
function drawMoreRows() {
  const next = view.matching.slice(view.drawn, view.drawn + ROWS_AT_ONCE);
  byId("rows").append(...next.map(drawRow));
  view.drawn += next.length;

  const left = view.matching.length - view.drawn;
  byId("more").hidden = left === 0;
  byId("more").textContent = `Show more (${left.toLocaleString("en")} left)`;
}

/** @type {(row: Row) => string} */
function wordsOf(row) {
  row.words ??= [row.path, row.reason, ...row.uses, ...row.findings.map((finding) => `${finding.rule} ${finding.message}`)]
    .join("\n")
    .toLowerCase();
  return row.words;
}

/** @type {() => void} */
function update() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  view.matching = rows.filter(
    (row) =>
      (view.chosen === null || view.chosen.has(row.index)) &&
      (statusChoice.value === "" || statusChoice.value === row.status) &&
      words.every((word) => wordsOf(row).includes(word)),
  );

  byId("count").textContent = `${view.matching.length.toLocaleString("en")} of ${count(rows.length, "root")}`;
  byId("rows").replaceChildren();
  view.drawn = 0;
  drawMoreRows();
}

/**
 * The worst comes first, where a column has one.
 * @type {Record<Column, (a: Row, b: Row) => number>}
 */
const ORDERS = {
  path: (a, b) => collator.compare(a.path, b.path),
  status: (a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status),
  tool: (a, b) => collator.compare(a.tool, b.tool),
  errors: (a, b) => b.errors - a.errors,
  warnings: (a, b) => b.warnings - a.warnings,
};

/** @type {(column: Column, direction: number) => void} */
function sortBy(column, direction) {
  Object.assign(view, { column, direction });
  rows.sort((a, b) => direction * ORDERS[column](a, b) || a.index - b.index);

  const isDescending = (column === "errors" || column === "warnings") === (direction === 1);
  document.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  document.querySelector(`[data-sort="${column}"]`)?.parentElement?.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
  update();
}

/** @type {() => void} */
function start() {
  for (const chart of data.sections.flatMap((section) => section.charts)) {
    for (const bar of chart.bars) {
      const use = `${chart.name} ${bar.label}`;
      bar.roots.forEach((index) => rows[index].uses.push(use));
    }
  }

  byId("summary").textContent = `${count(rows.length, "root")}. ${data.caveats.join(" ")}`;
  data.failures.forEach((failure) => byId("failures").append(element("li", {}, `${failure.path}: ${failure.message}`)));
  byId("moves").append(...data.moves.map(drawMove));
  byId("charts").append(...data.sections.map(drawSection));
  const statuses = STATUSES.filter((status) => rows.some((row) => row.status === status));
  statusChoice.append(...statuses.map((status) => element("option", {}, status)));

  filter.addEventListener("input", update);
  statusChoice.addEventListener("change", update);
  byId("chosen").addEventListener("click", () => {
    choose(null, "");
    filter.focus();
  });
  byId("more").addEventListener("click", () => {
    const first = view.drawn;
    drawMoreRows();
    byId("rows").children[first].querySelector("summary")?.focus();
  });
  for (const button of document.querySelectorAll("[data-sort]")) {
    const column = /** @type {Column} */ (button.getAttribute("data-sort"));
    button.addEventListener("click", () => sortBy(column, column === view.column ? -view.direction : 1));
  }
  sortBy("status", 1);
}

start();
