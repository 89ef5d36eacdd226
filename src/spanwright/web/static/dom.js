// Building elements. Strings always become text nodes, so nothing from a document is ever markup.

export const find = (selector) => document.querySelector(selector);

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  const content = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child || child === 0) content.append(child);
  node.replaceChildren(content);
  return node;
}

export const element = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const shape = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const quiet = (text) => element("p", { class: "quiet" }, text);
export const count = (number) => number.toLocaleString("en");
export const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");

// Each column is [heading, class]. A row is its cells, or an element that is a row already.
export function table(columns, rows) {
  const head = columns.map(([heading, kind]) => element("th", { class: kind }, heading));
  const body = rows.map((row) => (Array.isArray(row) ? tableRow(columns, row) : row));
  return element("table", {}, element("thead", {}, element("tr", {}, head)), element("tbody", {}, body));
}

export const tableRow = (columns, cells) =>
  element(
    "tr",
    {},
    cells.map((cell, index) => element("td", { class: columns[index][1] }, cell)),
  );

// Show a line of news in the page's footer.
export const tell = (news) => (find("#news").textContent = news);

document.addEventListener("click", ({ target }) => target.closest("[data-close]")?.closest("dialog").close());
