"use strict";
// The page is whole without this. It only moves what is there, and never writes markup.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const folded = (text) => text.normalize("NFKC").toLowerCase();
const search = document.querySelector("input[type=search]");
const found = document.querySelector(".found");
const counted = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Calls back with a test of whether a text has every word sought, or with null if none is.
function onSearch(respond) {
  search.addEventListener("input", () => {
    const words = folded(search.value).split(/\s+/).filter(Boolean);
    respond(words.length ? (text) => words.every((word) => folded(text).includes(word)) : null);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      search.focus();
    }
  });
}

function offerCopy(box) {
  const code = box.querySelector("code");
  const button = element("button", { type: "button", textContent: "Copy" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served over plain HTTP has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  box.append(button);
}

function filterRules() {
  const rules = all("[data-rule]");
  onSearch((matches) => {
    for (const rule of rules) {
      const text = all(".if p, .then", rule).map((part) => part.textContent).join(" ");
      rule.hidden = Boolean(matches) && !matches(text);
    }
    const n = rules.filter((rule) => !rule.hidden).length;
    found.textContent = matches ? `${counted(n, "rule")} found` : "";
  });
}

function readTree(icicle) {
  const nodes = new Map();
  icicle.setAttribute("role", "tree");
  icicle.setAttribute("aria-label", "Concepts");
  for (const box of all("a", icicle)) {
    const [x, w, depth] = ["--x", "--w", "--d"].map((name) => +box.style.getPropertyValue(name));
    const parent = nodes.get(`#c${box.dataset.parent}`);
    const panel = document.getElementById(`c${box.dataset.id}`);
    const node = { box, panel, parent, x, w, depth, children: [], hash: box.hash };
    parent?.children.push(node);
    nodes.set(box.hash, node);
    box.tabIndex = -1;
    box.setAttribute("role", "treeitem");
    box.setAttribute("aria-level", depth + 1);
    box.setAttribute("aria-label", box.title);
    box.setAttribute("aria-selected", false);
  }
  return nodes;
}

const isWithin = (node, top) => Boolean(node) && (node === top || isWithin(node.parent, top));

// What a concept is known by: its traits, its definition, and values that it has more of.
function keywords({ panel }) {
  const said = all(".traits li > :first-child, .definition p:not(.fit)", panel);
  const frequent = all(".bars tr", panel).filter((row) => {
    const { style } = row.querySelector("i");
    const [own, wider] = ["--a", "--b"].map((name) => +style.getPropertyValue(name));
    return own >= 50 || own >= wider + 5;
  });
  return [
    panel.querySelector("h3").textContent,
    ...said.map((part) => part.textContent),
    ...frequent.map((row) => ({ column: row.closest("figure").dataset.column, value: row.cells[0].textContent })),
  ];
}

function explore(icicle) {
  const nodes = readTree(icicle);
  const [root, first] = nodes.values();
  const [zoomIn, zoomOut] = all("[data-zoom]");
  let chosen = first;
  let top = root;
  let sought = null;

  function zoom(node) {
    top = node;
    icicle.style.setProperty("--x0", node.x);
    icicle.style.setProperty("--w0", node.w);
    for (const other of nodes.values()) {
      other.box.classList.toggle("over", other !== top && isWithin(top, other));
      other.box.classList.toggle("away", !isWithin(other, top) && !isWithin(top, other));
    }
    zoomIn.disabled = chosen === top;
    zoomOut.disabled = top === root;
  }

  function markColumns() {
    for (const figure of all("figure", chosen.panel)) {
      const names = [figure.dataset.column, ...all("th", figure).map((th) => th.textContent)];
      const isMatch = figure.classList.toggle("match", Boolean(sought?.(names.join(" "))));
      if (isMatch) figure.closest("details")?.setAttribute("open", "");
    }
  }

  function choose(node) {
    for (const [one, isChosen] of [[chosen, false], [node, true]]) {
      one.panel.classList.toggle("chosen", isChosen);
      one.box.setAttribute("aria-selected", isChosen);
      one.box.tabIndex = isChosen ? 0 : -1;
    }
    chosen = node;
    while (!isWithin(node, top)) top = top.parent;
    zoom(top);
    markColumns();
  }

  function go(node) {
    choose(node);
    node.box.focus({ preventScroll: true });
  }

  function beside(step) {
    const level = [...nodes.values()].filter((node) => node.depth === chosen.depth);
    return level[level.indexOf(chosen) + step];
  }

  const out = () => zoom(top.parent ?? root);
  const moves = {
    ArrowUp: () => chosen.parent,
    ArrowDown: () => chosen.children[0],
    ArrowLeft: () => beside(-1),
    ArrowRight: () => beside(1),
    Home: () => root,
  };
  icicle.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key in moves) go(moves[event.key]() ?? chosen);
    else if (event.key === "Enter" || event.key === " ") zoom(chosen);
    else if (event.key === "Escape") out();
    else return;
    event.preventDefault();
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    const node = nodes.get(link?.hash);
    if (!node || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (link === node.box && node === chosen) node === top ? out() : zoom(node);
    go(node);
    if (link.closest(".card, .outline")) icicle.closest("section").scrollIntoView();
  });
  zoomIn.addEventListener("click", () => (zoom(chosen), go(chosen)));
  zoomOut.addEventListener("click", () => (out(), go(chosen)));

  let hits = [];
  onSearch((matches) => {
    sought = matches;
    // A value counts when it is named. Its column's name alone would find every concept.
    const fits = (word) =>
      word.value === undefined
        ? matches(word)
        : matches(`${word.column} ${word.value}`) && !matches(word.column);
    hits = [...nodes.values()].filter((node) => matches && node.parent && (node.words ??= keywords(node)).some(fits));
    hits.sort((a, b) => b.w - a.w);
    for (const node of nodes.values()) node.box.classList.toggle("dim", Boolean(matches) && !hits.includes(node));
    const links = hits.slice(0, 8).map(({ hash, panel }) =>
      element("a", { href: hash, textContent: panel.querySelector("h3").textContent }),
    );
    found.replaceChildren(...(matches ? [`${counted(hits.length, "concept")} found`, ...links.flatMap((a) => [" ", a])] : []));
    markColumns();
  });
  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && hits.length) go(hits[(hits.indexOf(chosen) + 1) % hits.length]);
  });

  function follow() {
    if (!nodes.has(location.hash)) return;
    choose(nodes.get(location.hash));
    icicle.closest("section").scrollIntoView();
  }
  const outline = document.querySelector(".outline");
  outline.open = false;
  addEventListener("beforeprint", () => (outline.open = true));
  addEventListener("hashchange", follow);
  document.querySelector(".panels").classList.add("live");
  choose(first);
  follow();
}

all(".sql").forEach(offerCopy);
all(".tools, .keys").forEach((part) => (part.hidden = false));
if (document.querySelector(".icicle")) explore(document.querySelector(".icicle"));
else if (document.querySelector(".rules")) filterRules();
