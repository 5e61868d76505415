// Lays out the blocks of blocks.py. Strings become text nodes, and never markup.
//
// All that the reader has chosen is in the address, `#ROUTE[,ROUTE]?q=&only=&sort=&at0=`, so any
// view can be linked to, and a live page can be drawn again without losing its place.

const fromBase64 = (text) => Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
const about = JSON.parse(
  new TextDecoder().decode(fromBase64(document.querySelector("meta[name=runback]").content)),
);
const main = document.querySelector("main");
const ROWS_AT_ONCE = 200;
const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

let shown = { routes: [], pages: [], query: new URLSearchParams() };
let listed = { address: "", links: [] }; // The latest table, as it was filtered and sorted.
let rowsShown = ROWS_AT_ONCE;

function visible(value) {
  const escape = (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return String(value).replaceAll("\r\n", "\n").replace(UNSEEN, escape);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(child));
  }
  return element;
}
const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const drawn = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const badge = (text, tone) => text && h("span", { class: `badge ${tone}` }, text);
const figure = (number) => number.toLocaleString("en", { maximumFractionDigits: 6 });

// Pages

const parcels = new Map();

async function embedded(route) {
  const holder = document.querySelector(`script[data-routes~="${CSS.escape(route)}"]`);
  if (!holder) throw new Error(`There is no page ${route}.`);
  if (!parcels.has(holder)) {
    const packed = new Blob([fromBase64(holder.textContent)]).stream();
    parcels.set(holder, new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json());
  }
  return (await parcels.get(holder))[route];
}

async function fetched(route, known) {
  const headers = known?.stamp ? { "If-None-Match": known.stamp } : {};
  const response = await fetch(`pages/${encodeURIComponent(route)}`, { headers });
  if (response.status === 304) return known;
  const text = await response.text();
  if (!response.ok) return trouble(text, known);
  const stamp = response.headers.get("ETag");
  if (text === known?.text) return Object.assign(known, { stamp });
  return { ...JSON.parse(text), text, stamp };
}

function trouble(text, known) {
  if (text === known?.text) return known;
  return { title: "Not shown", text, blocks: [{ type: "Notice", text, tone: "bad" }] };
}

const pageAt = (route) => (about.live ? fetched : embedded)(route).catch((e) => trouble(e.message));

// The address

function addressWith(changes) {
  const query = new URLSearchParams(shown.query);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return `#${shown.routes.join(",")}${query.size ? `?${query}` : ""}`;
}

function choose(changes) {
  history.replaceState(null, "", addressWith(changes));
  shown.query = new URLSearchParams(location.hash.split("?")[1]);
  rowsShown = ROWS_AT_ONCE;
  draw();
}

async function arrive() {
  const address = location.hash;
  const [path, query] = address.slice(1).split("?");
  const routes = (path || about.exhibits[0][0]).split(",").slice(0, 2);
  const pages = await Promise.all(routes.map(pageAt));
  if (address !== location.hash) return;
  const cameFrom = shown.routes.join(",");
  shown = { routes, pages, query: new URLSearchParams(query) };
  main.replaceChildren();
  draw();
  scrollTo(0, 0);
  main.querySelector(`td a[href="#${CSS.escape(cameFrom)}"]`)?.focus();
}

async function follow() {
  const [before, began] = [shown, performance.now()];
  const sign = document.getElementById("link");
  try {
    if (!document.hidden) {
      const pages = await Promise.all(before.routes.map((r, n) => fetched(r, before.pages[n])));
      const isReading = !getSelection().isCollapsed;
      if (before === shown && !isReading && pages.some((page, n) => page !== before.pages[n])) {
        shown.pages = pages;
        draw();
      }
    }
    Object.assign(sign, { textContent: "● live", className: "good" });
  } catch {
    Object.assign(sign, { textContent: "● disconnected", className: "warn" });
  }
  // A large run takes a while to read, and the cores are the run's.
  setTimeout(follow, Math.max(1000, 5 * (performance.now() - began)));
}

// Blocks

function folding(block, ...content) {
  const attributes = { class: "card", open: block.folded ? null : "", "data-title": block.title };
  return h("details", attributes, h("summary", {}, block.title), ...content);
}

function diffLine(line) {
  const tone = { "+": "good", "-": "bad", "@": "quiet" }[line[0]];
  return h("span", { class: /^(\+\+\+|---) /.test(line) ? "quiet" : tone }, line);
}

const BLOCKS = {
  Notice: (block) => h("p", { class: `card notice ${block.tone}` }, block.text),

  Figures: (block) =>
    h("section", { class: "card figures" }, block.title && h("h2", {}, block.title),
      block.figures.map((each) =>
        h("div", { class: each.tone },
          h("small", {}, each.label), h("b", {}, each.value), h("small", {}, each.note)))),

  Text(block) {
    const lines = block.form === "diff" ? block.text.split("\n").map(diffLine) : block.text;
    return folding(block, h("pre", { class: block.form }, lines));
  },

  Chat: (block, page) =>
    folding(block, block.said.map((place) => page.said[place]).map(([role, text]) =>
      h("div", { class: `said ${role}` }, h("small", {}, role), h("pre", {}, text)))),

  Bars(block) {
    const most = Math.max(...block.bars.map((bar) => bar.value));
    const cells = block.bars.flatMap(({ label, value, tone, filters }) => {
      const bar = h("i", { class: tone });
      bar.style.width = `${(100 * value) / most}%`;
      const name = h(filters ? "a" : "span", { href: filters ? addressWith({ only: label }) : null }, label);
      return [name, h("span", {}, bar), h("span", { class: "number" }, figure(value))];
    });
    return h("section", { class: "card chart" }, h("h2", {}, block.title), h("div", { class: "bars" }, cells));
  },

  Curves(block) {
    const lines = Object.entries(block.lines);
    const span = (axis) => lines.flatMap(([, points]) => points).reduce(
      ([low, high], point) => [Math.min(low, point[axis]), Math.max(high, point[axis])],
      [Infinity, -Infinity]);
    const scale = ([low, high], from, to) => (v) => from + ((to - from) * (v - low)) / (high - low || 1);
    const [across, up] = [span(0), block.is_share ? [0, 1] : span(1)];
    const [x, y] = [scale(across, 56, 470), scale(up, 165, 10)];
    const label = (v) => (block.is_share ? `${Math.round(100 * v)}%` : String(+v.toPrecision(3)));
    const grid = [0, 0.5, 1].map((share) => up[0] + share * (up[1] - up[0])).flatMap((v) => [
      drawn("line", { x1: 56, x2: 470, y1: y(v), y2: y(v) }),
      drawn("text", { x: 48, y: y(v) + 4, "text-anchor": "end" }, label(v))]);
    const ends = across.map((v, n) =>
      drawn("text", { x: x(v), y: 184, "text-anchor": n ? "end" : "start" }, `${block.across} ${v}`));
    const curves = lines.map(([name, points], n) => drawn("g", { class: `line${n % 5}` },
      drawn("polyline", { points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }),
      points.length <= 200 && points.map(([a, b]) => drawn("circle", { cx: x(a), cy: y(b), r: 2.4 },
        drawn("title", {}, `${name}, ${block.across} ${a}: ${label(b)}`)))));
    const legend = lines.length > 1 && lines.map(([name], n) => h("span", { class: `line${n % 5}` }, `● ${name}`));
    return h("section", { class: "card chart" }, h("h2", {}, block.title),
      drawn("svg", { viewBox: "0 0 480 190", role: "img", "aria-label": block.title }, grid, ends, curves),
      h("div", { class: "legend" }, legend));
  },

  Table(block) {
    if (block.status !== null) return searchable(block);
    const rows = block.rows.length > 0 && grid(block, block.rows, (name) => name);
    return folding(block, h("div", { class: "scroll results" }, rows));
  },

  Tree(block, page, side) {
    const key = `at${side}`;
    const nodes = block.twigs.map((twig) => twig.node);
    const named = (id) => nodes.find((node) => node.id === id);
    const chosen = named(shown.query.get(key)) ?? named(block.chosen) ?? nodes[0];
    const links = block.twigs.map(({ node, depth, is_fork }) => {
      const link = h("a", {
        href: addressWith({ [key]: node.id }),
        class: is_fork ? "fork" : null,
        "aria-current": node === chosen,
        "data-key": `${key} ${node.id}`,
        click: (event) => (event.preventDefault(), choose({ [key]: node.id })),
      }, h("b", {}, node.label), badge(node.badge, node.tone), h("small", {}, node.detail));
      link.style.setProperty("--depth", depth);
      return link;
    });
    return h("section", { class: "tree" }, h("div", { class: "card twigs" }, links),
      h("div", { class: "detail", "data-of": chosen.id }, laidOut(chosen.blocks, page, side)));
  },
};

const laidOut = (blocks, page, side) => blocks.map((block) => BLOCKS[block.type](block, page, side));

// Tables. A row is its cells, its link and its tone.

function grid(block, rows, heading) {
  const has = (column, test) => block.rows.some(([cells]) => test(cells[column]));
  const columns = [...block.columns.keys()].filter((n) => has(n, (cell) => cell !== null && cell !== ""));
  const kinds = block.columns.map((_, n) => (n && has(n, Number.isFinite) ? "number" : null));
  const line = ([cells, link, tone]) =>
    h("tr", { click: () => link && getSelection().isCollapsed && (location.hash = link) },
      columns.map((n) => {
        const cell = typeof cells[n] === "number" ? figure(cells[n]) : cells[n];
        const linked = !n && link && h("a", { href: `#${link}`, "data-key": link }, cell);
        return h("td", { class: kinds[n] }, n === (block.status ?? 1) ? badge(cell, tone) : linked || cell);
      }));
  const head = columns.map((n) => h("th", { class: kinds[n] }, heading(block.columns[n], n)));
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows.map(line)));
}

const collator = new Intl.Collator("en", { numeric: true });

function selected(block, query) {
  const words = (query.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const found = block.rows.filter(([cells]) =>
    words.every((word) => cells.some((cell) => String(cell ?? "").toLowerCase().includes(word))));
  const rows = found.filter(([cells]) => [null, cells[block.status]].includes(query.get("only")));
  const sort = Number(query.get("sort")); // A column's number from 1, negative for descending.
  const order = (a, b) => (typeof (a ?? b) === "string" ? collator.compare(a ?? "", b ?? "") : a - b);
  const column = Math.abs(sort) - 1;
  if (sort) rows.sort(([a], [b]) => Math.sign(sort) * order(a[column], b[column]));
  return { found, rows, sort };
}

function searchable(block) {
  const { found, rows, sort } = selected(block, shown.query);
  const only = shown.query.get("only");
  listed = { address: addressWith({}), links: rows.map(([, link]) => link).filter(Boolean) };
  const counts = new Map(block.rows.map(([cells]) => [cells[block.status], 0]));
  for (const [cells] of found) counts.set(cells[block.status], counts.get(cells[block.status]) + 1);
  const button = (key, click, text, more) => h("button", { "data-key": key, click, ...more }, text);
  const filter = (status, count) =>
    button(`only ${status}`, () => choose({ only: status }), `${status ?? "all"} ${figure(count)}`,
      { "aria-pressed": status === only });
  const search = h("input", {
    type: "search", placeholder: "Search", "aria-label": "Search", "data-key": "search",
    value: shown.query.get("q"),
    input: (event) => event.isComposing || choose({ q: event.target.value }),
  });
  const heading = (name, n) =>
    button(`sort ${n}`, () => choose({ sort: sort === n + 1 ? -sort : n + 1 }),
      name + (Math.abs(sort) === n + 1 ? (sort > 0 ? " ▲" : " ▼") : ""));
  const left = rows.length - rowsShown;
  return h("section", { class: "card" }, h("h2", {}, block.title),
    h("div", { class: "tools" }, search, filter(null, found.length),
      [...counts].map((each) => filter(...each)), button("save", () => save(block, rows), "Save as CSV")),
    h("div", { class: "scroll" }, rows.length ? grid(block, rows.slice(0, rowsShown), heading) : "None."),
    left > 0 && button("more", showMore, `Show more (${figure(left)} left)`));
}

function showMore() {
  rowsShown *= 2;
  draw();
}

function save(block, rows) {
  const inert = (text) => (/^\s*[=+\-@]/.test(text) ? `'${text}` : text); // Or it is a formula.
  const field = (cell) =>
    typeof cell === "number" ? cell : `"${inert(visible(cell ?? "")).replaceAll('"', '""')}"`;
  const lines = [block.columns, ...rows.map(([cells]) => cells)].map((cells) => `${cells.map(field)}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  h("a", { href, download: "runback.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// The whole

function draw() {
  const { dataset, selectionStart } = document.activeElement;
  const nameOf = (fold) => `${[...main.children].indexOf(fold.closest("article"))} ${fold.dataset.title}`;
  const folds = new Map([...main.querySelectorAll("details")].map((each) => [nameOf(each), each.open]));
  const scrolled = [...main.querySelectorAll(".twigs")].map((each) => each.scrollTop);
  main.replaceChildren(...shown.pages.map((page, side) =>
    h("article", {},
      h("hgroup", {}, h("h1", {}, page.title), h("p", { class: "quiet" }, page.subtitle)),
      laidOut(page.blocks, page, side))));
  for (const each of main.querySelectorAll("details")) each.open = folds.get(nameOf(each)) ?? each.open;
  main.querySelectorAll(".twigs").forEach((list, n) => {
    const top = list.querySelector("[aria-current=true]").offsetTop - list.firstChild.offsetTop;
    list.scrollTop = scrolled[n] ?? top - list.clientHeight / 2;
  });
  const focused = dataset.key && main.querySelector(`[data-key="${CSS.escape(dataset.key)}"]`);
  focused?.focus({ preventScroll: true });
  focused?.setSelectionRange?.(selectionStart, selectionStart);
  const exhibits = shown.routes.map((route) => route.split("/")[0]);
  document.querySelector("nav").replaceChildren(...about.exhibits.map(([route, name]) =>
    h("a", { href: `#${route}`, "aria-current": exhibits.includes(route) }, name)));
  document.title = `${visible(shown.pages[0].title)} · runback`;
}

function move(by) {
  const tree = document.activeElement.closest(".twigs") ?? main.querySelector(".twigs");
  const links = () => [...(tree ?? main).querySelectorAll(tree ? "a" : "td a")];
  const here = tree ? tree.querySelector("[aria-current=true]") : document.activeElement;
  const place = Math.max(0, links().indexOf(here) + by);
  if (!tree && place >= links().length && place < listed.links.length) showMore();
  const next = links()[place];
  next?.focus();
  if (tree) next?.click();
}

async function neighbour(by) {
  const here = shown.routes.join(",");
  if (!listed.links.includes(here)) { // The reader came by a link, and not from a table.
    const home = shown.routes[1] ? "compare" : here.split("/")[0];
    const table = (await pageAt(home)).blocks.find((block) => block.status != null);
    listed = { address: `#${home}`, links: table?.rows.map(([, link]) => link) ?? [] };
  }
  const next = listed.links[listed.links.indexOf(here) + by];
  if (next) location.hash = next;
}

function goUp() {
  const here = shown.routes.join(",");
  const home = shown.routes[1] ? "compare" : here.split("/")[0];
  location.hash = listed.links.includes(here) ? listed.address : home;
}

function unfold() {
  const folds = [...main.querySelectorAll("details")];
  const open = folds.some((each) => !each.open);
  for (const each of folds) each.open = open;
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
  try { localStorage.setItem("runback-theme", root.dataset.theme); } catch { /* It may be forbidden. */ }
}

const KEYS = {
  j: () => move(1),
  k: () => move(-1),
  "]": () => neighbour(1),
  "[": () => neighbour(-1),
  u: goUp,
  "/": () => main.querySelector("input")?.select(),
  e: unfold,
  t: switchTheme,
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input");
  const leaving = { Escape: () => event.target.blur(), Enter: KEYS.j, ArrowDown: KEYS.j };
  const act = (isTyping ? leaving : KEYS)[event.key];
  const isChord = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!act || isChord) return;
  event.preventDefault();
  act();
});
addEventListener("hashchange", arrive);
document.getElementById("theme").addEventListener("click", switchTheme);
try {
  const theme = localStorage.getItem("runback-theme");
  if (theme) document.documentElement.dataset.theme = theme;
} catch { /* Likewise. */ }
await arrive();
if (about.live) follow();
