// Search as you type. A server answers from its index; a static site loads names.js once.
"use strict";
(() => {
  const form = document.getElementById("search");
  const input = form.elements.q;
  const list = document.getElementById("hits");
  const root = form.dataset.root;
  const isStatic = "letters" in form.dataset;
  const letters = JSON.parse(form.dataset.letters ?? "{}");
  const MOST = 10;
  const UNREACHABLE = "The site does not answer. Check your connection, and try again.";

  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const joined = (text) => text.replaceAll(" ", "");
  const key = (text) =>
    text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()
      .replace(/\P{ASCII}/gu, (letter) => letters[letter] ?? letter)
      .replace(/[^\p{L}\p{N}]+/gu, " ").trim();
  const hasEvery = (text, wanted) => wanted.split(" ").every((word) => joined(text).includes(word));

  async function get(address, Accept) {
    const response = await fetch(address, { headers: { Accept }, signal: AbortSignal.timeout(30_000) });
    if (!response.ok) throw new Error(response.statusText);
    return response;
  }

  let names;
  const loadNames = () =>
    new Promise((resolve, reject) => {
      const onerror = () => reject((names = undefined));
      // Unlike fetch, a script can be loaded from a file.
      document.head.append(element("script", { src: `${root}assets/names.js`, onload: () => resolve(window.NAMES), onerror }));
    });

  /** The best hits, and how many there are in all. The order is that of search.py. */
  async function find(text, most) {
    const wanted = key(text);
    if (!wanted) return [[], 0];
    if (!isStatic) {
      const response = await get(`${root}search?${new URLSearchParams({ q: text })}`, "application/json");
      return [await response.json(), Number(response.headers.get("X-Total-Count"))];
    }
    const closeness = ([name]) =>
      4 * joined(name).includes(`|${joined(wanted)}|`) +
      (name.includes(` ${wanted} `) || name.includes(` ${wanted}|`)) +
      joined(name).includes(`|${joined(wanted)}`) +
      name.includes(` ${wanted}`);
    const found = (await (names ??= loadNames())).filter(([name]) => hasEvery(name, wanted));
    found.sort((a, b) => closeness(b) - closeness(a));
    return [found.slice(0, most).map(([, label, about, page]) => ({ label, about, page })), found.length];
  }

  let hits = [];
  let chosen = 0;
  let message = "";
  let searching = Promise.resolve();
  const showAll = () => (isStatic ? (searching = search(Infinity)) : form.submit());
  const go = (hit) => (hit.page ? location.assign(root + hit.page) : showAll());

  function show(open) {
    list.hidden = !open;
    input.setAttribute("aria-expanded", open);
    input.setAttribute("aria-activedescendant", open && hits.length ? `hit-${chosen}` : "");
    list.replaceChildren(...(hits.length ? [] : [element("li", { textContent: message, role: "alert" })]));
    hits.forEach((hit, at) => {
      const item = element("li", { id: `hit-${at}`, role: "option", ariaSelected: at === chosen, onclick: () => go(hit) });
      item.append(element("bdi", { textContent: hit.label }), element("span", { textContent: hit.about ?? "" }));
      list.append(item);
    });
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  async function search(most = MOST) {
    const text = input.value;
    const [found, total] = await find(text, most).catch(() => [[], null]);
    if (text !== input.value) return; // a later answer will follow
    [hits, chosen, message] = [found, 0, total === null ? UNREACHABLE : "Nothing has that name."];
    if (total > hits.length) hits.push({ label: `All ${total.toLocaleString("en")} results →` });
    show(Boolean(text.trim()));
  }

  input.addEventListener("input", () => (searching = search()));
  input.addEventListener("blur", () => show(false));
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && hits.length) {
      event.preventDefault();
      chosen = (chosen + step + hits.length) % hits.length;
      show(true);
    } else if (event.key === "Escape") show(false);
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await searching;
    if (!hits.length) await search(); // the text may be from an earlier page, or the network back
    if (hits.length) go(hits[chosen]);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input, textarea")) {
      event.preventDefault();
      input.select();
    }
  });

  // The list of statements on "Who does not…?"
  const filter = document.getElementById("filter");
  filter?.addEventListener("submit", (event) => isStatic && event.preventDefault());
  filter?.addEventListener("input", async () => {
    const text = filter.elements.q.value;
    const filtered = document.getElementById("filtered");
    if (isStatic) {
      for (const item of filtered.querySelectorAll("li")) item.hidden = !hasEvery(key(item.dataset.words), key(text));
      filtered.querySelector(".note").hidden = Boolean(filtered.querySelector("li:not([hidden])"));
      return;
    }
    const address = `?${new URLSearchParams({ q: text })}`;
    const html = await get(address, "text/html").then((response) => response.text()).catch(() => null);
    if (text !== filter.elements.q.value) return;
    if (!html) return filtered.replaceChildren(element("p", { textContent: UNREACHABLE, role: "alert", className: "failed" }));
    const page = new DOMParser().parseFromString(html, "text/html");
    filtered.replaceChildren(...page.getElementById("filtered").childNodes);
    history.replaceState(null, "", address);
  });
})();
