// @ts-check
"use strict";

/** A larger path matrix is left to the JSON report. */
const MOST_CELLS = 60000;
/** A wide graph scrolls, and does not shrink further, so that its text stays readable. */
const LEAST_FITTED_SCALE = 0.75;
const ZOOM_STEP = 1.25;

/** @type {(root: ParentNode, selector: string) => HTMLElement[]} */
const all = (root, selector) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/** @type {(tag: string, properties: object, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(button: HTMLElement) => number[]} */
const vectorOf = (button) => (button.dataset.v ?? "").split(",").map(Number);

/** Scrolls `pane`, and not the page, until `target` is in its middle. It moves sideways only if it must.
 * @type {(pane: Element | undefined, target: Element | undefined) => void} */
function reveal(pane, target) {
  if (!pane || !target) return;
  const [outer, inner] = [pane.getBoundingClientRect(), target.getBoundingClientRect()];
  const isInSight = inner.left >= outer.left && inner.right <= outer.left + pane.clientWidth;
  pane.scrollBy(
    isInSight ? 0 : inner.left + inner.width / 2 - outer.left - outer.width / 2,
    inner.top + inner.height / 2 - outer.top - outer.height / 2,
  );
}

/** Lights the path of `chosen` in the source, the graph and the matrix.
 * @type {(view: HTMLElement, chosen: HTMLElement) => void} */
function light(view, chosen) {
  const vector = vectorOf(chosen);
  for (const button of all(view, ".paths button")) button.ariaPressed = String(button === chosen);
  for (const outcome of all(view, "[data-c]")) {
    outcome.classList.toggle("lit", vector[Number(outcome.dataset.c)] > 0);
  }
  for (const decision of all(view, "[data-d]")) {
    const column = 2 * Number(decision.dataset.d) + 1;
    decision.classList.toggle("lit", vector[column] + vector[column + 1] > 0);
  }
  for (const label of all(view, ".edge > text")) {
    const count = vector[Number(label.parentElement?.dataset.c)];
    label.dataset.letter ??= label.textContent ?? "";
    label.textContent = label.dataset.letter + (count > 1 ? `×${count}` : "");
  }
  const position = all(view, ".path").indexOf(chosen);
  all(view, ".matrix tbody tr").forEach((row, index) => row.classList.toggle("lit", index === position));
}

/** Brings one decision into sight in both the source and the graph.
 * @type {(view: HTMLElement, decision: string) => void} */
function find(view, decision) {
  for (const mark of all(view, "[data-d]")) mark.classList.toggle("found", mark.dataset.d === decision);
  for (const pane of all(view, ".source, .graph")) reveal(pane, all(pane, ".found")[0]);
}

/** @type {(vectors: number[][]) => HTMLElement} */
function matrix(vectors) {
  const columns = vectors[0].length;
  if (vectors.length * columns > MOST_CELLS) {
    return element("p", { className: "quiet" }, "It is too large to show. The JSON report has it.");
  }
  const decisions = Array.from({ length: (columns - 1) / 2 }, (_, index) => String(index + 1));
  const head = [
    element("tr", {}, element("th", { rowSpan: 2 }, "path"), element("th", { rowSpan: 2 }, "entry"),
      ...decisions.map((number) => element("th", { colSpan: 2 }, number))),
    element("tr", {}, ...decisions.flatMap(() => [element("th", {}, "T"), element("th", {}, "F")])),
  ];
  const rows = vectors.map((vector, index) =>
    element("tr", {}, element("th", {}, String(index + 1)),
      ...vector.map((count) => element("td", {}, count ? String(count) : "·"))));
  return element("table", {}, element("thead", {}, ...head), element("tbody", {}, ...rows));
}

/** @type {(pane: HTMLElement) => void} */
function addZoom(pane) {
  const svg = /** @type {SVGSVGElement} */ (pane.firstElementChild);
  const { width, height } = svg.viewBox.baseVal;
  let scale = 1;
  /** @type {(to: number) => void} */
  const zoom = (to) => {
    scale = to;
    svg.style.width = `${Math.floor(width * scale)}px`;
  };
  /** @type {[string, string, () => number][]} */
  const tools = [
    ["−", "Zoom out", () => scale / ZOOM_STEP],
    ["+", "Zoom in", () => scale * ZOOM_STEP],
    ["Fit", "Fit the whole graph", () => Math.min(1, pane.clientWidth / width, pane.clientHeight / height)],
  ];
  pane.before(element("div", { className: "tools" }, ...tools.map(([text, ariaLabel, next]) =>
    element("button", { ariaLabel, onclick: () => zoom(next()) }, text))));
  zoom(1);
  zoom(Math.max(LEAST_FITTED_SCALE, Math.min(1, pane.clientWidth / width)));
  reveal(pane, all(pane, '.end[data-c="0"]')[0]);
}

/** Makes a function's view live, the first time that it is shown.
 * @type {(view: HTMLElement) => void} */
function prepare(view) {
  const buttons = all(view, ".paths button");
  all(view, ".matrix")[0]?.append(matrix(all(view, ".path").map(vectorOf)));
  all(view, ".graph").forEach(addZoom);
  buttons.forEach((button, index) => {
    button.tabIndex = index === 0 ? 0 : -1;
    button.onclick = () => {
      for (const other of buttons) other.tabIndex = other === button ? 0 : -1;
      light(view, button);
      reveal(all(view, ".graph")[0], all(view, ".edge.lit .end:not([data-to])")[0]);
      reveal(all(view, ".source")[0], all(view, "kbd.lit").at(-1));
    };
    button.onkeydown = ({ key }) => {
      const next = buttons[index + ({ ArrowDown: 1, ArrowUp: -1 }[key] ?? NaN)];
      next?.focus();
      next?.click();
      return !next;
    };
  });
  for (const mark of all(view, "kbd, .graph [data-d], [data-to]")) {
    mark.onclick = () => find(view, mark.dataset.d ?? mark.dataset.to ?? "");
  }
  if (buttons.length > 0) light(view, buttons[0]);
}

function show() {
  const view = document.getElementById(location.hash.slice(1));
  if (!view?.classList.contains("function")) return;
  const [unparsed] = all(view, "noscript");
  if (unparsed) {
    view.innerHTML = unparsed.textContent ?? "";
    prepare(view);
  }
  const [title] = all(view, "h1");
  title.tabIndex = -1;
  title.focus({ preventScroll: true });
}

/** @type {(table: HTMLElement) => void} */
function makeSortable(table) {
  const [headers, body] = [all(table, "th"), all(table, "tbody")[0]];
  const { compare } = new Intl.Collator("en", { numeric: true });
  headers.forEach((header, column) => {
    header.onclick = () => {
      const sign = header.ariaSort === "ascending" ? -1 : 1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign > 0 ? "ascending" : "descending";
      const rows = all(body, "tr").map((row) => {
        const cell = /** @type {HTMLElement} */ (row.children[column]);
        return { row, key: cell.dataset.key ?? cell.textContent ?? "" };
      });
      rows.sort((a, b) => sign * compare(a.key, b.key));
      // Emptying the table first spares the browser a removal for each row.
      body.replaceChildren();
      for (const { row } of rows) body.append(row);
    };
  });
}

const filter = /** @type {HTMLInputElement} */ (all(document, "#filter")[0]);
filter.oninput = () => {
  const wanted = filter.value.toLowerCase();
  for (const row of all(document, "#functions tbody tr")) {
    row.hidden = !row.textContent?.toLowerCase().includes(wanted);
  }
};
all(document, "#theme")[0].onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
makeSortable(all(document, "#functions")[0]);
addEventListener("hashchange", show);
addEventListener("load", show);
