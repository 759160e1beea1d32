// The SPARQL editor: colours, line numbers, examples, a link for each query, and results as a table.
"use strict";
(() => {
  const form = document.getElementById("editor");
  const text = form.elements.query;
  const copy = form.querySelector("pre");
  const status = form.querySelector("output");
  const results = document.getElementById("results");
  const downloads = document.getElementById("downloads");
  const prefixes = Object.entries(JSON.parse(form.dataset.prefixes));
  const ROWS_SHOWN = 1000;

  const element = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  const TOKEN =
    /(?<name><[^<>\s]*>|(?<![\w?$])[\w-]*:(?:[\p{L}\p{N}_%-]|\\.)*)|(?<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?<comment>#.*)|(?<variable>[?$]\w+)|(?<keyword>[A-Za-z_]\w*)|[^]/gu;

  /** Copies the text in colour. `fault` is the line and column of a syntax error, from 1. */
  function colour(fault = []) {
    const lines = text.value.split("\n").map((line, at) => {
      const made = element("div", { className: at + 1 === fault[0] ? "fault" : "" });
      const start = made.className ? [...line].slice(0, fault[1] - 1).join("").length : -1;
      for (const { 0: token, groups, index } of line.matchAll(TOKEN)) {
        const className = Object.keys(groups).find((name) => groups[name]);
        if (index <= start && start < index + token.length) made.append(element("mark", {}, token));
        else made.append(className ? element("span", { className }, token) : token);
      }
      made.normalize();
      return made;
    });
    copy.replaceChildren(...lines);
    copy.parentNode.classList.add("coloured");
  }

  /** As a query can have it, like `shortened` in namespaces.py. */
  function shortened(iri) {
    for (const [prefix, start] of prefixes) {
      const local = iri.slice(start.length);
      if (iri.startsWith(start) && /^[-\p{L}\p{Nd}_.~%]*$/u.test(local))
        return `${prefix}:${local.replace(/^-|[.~]/g, "\\$&")}`;
    }
    return `<${iri}>`;
  }

  function cell(term) {
    if (!term) return "";
    if (term.type === "triple") return `<<( ${Object.values(term.value).map((t) => t.value).join(" ")} )>>`;
    if (term.type !== "uri") return term.type === "bnode" ? `_:${term.value}` : term.value;
    return element("a", { href: `resource?${new URLSearchParams({ iri: term.value })}` }, shortened(term.value));
  }

  /** Shows an answer. Returns a summary, and the formats in which it can be saved. */
  async function show(response) {
    if (!response.headers.get("Content-Type").includes("json")) {
      results.replaceChildren(element("pre", {}, await response.text()));
      return ["Done", ["ttl", "jsonld"]];
    }
    const answer = await response.json();
    if ("boolean" in answer) {
      results.replaceChildren(element("h3", {}, String(answer.boolean)));
      return ["Done", []];
    }
    const [names, rows] = [answer.head.vars, answer.results.bindings];
    const line = (tag, cells) => element("tr", {}, ...cells.map((each) => element(tag, {}, each)));
    const lines = rows.slice(0, ROWS_SHOWN).map((row) => line("td", names.map((name) => cell(row[name]))));
    results.replaceChildren(element("table", {}, element("thead", {}, line("th", names)), element("tbody", {}, ...lines)));
    const count = `${rows.length.toLocaleString("en")} row${rows.length === 1 ? "" : "s"}`;
    const cut = rows.length > ROWS_SHOWN ? `. The first ${ROWS_SHOWN} are shown; a download has all` : "";
    return [count + cut, ["csv", "tsv", "json"]];
  }

  const report = (value, className = "") => Object.assign(status, { value, className });
  const remember = () => history.replaceState(null, "", `#${new URLSearchParams({ query: text.value })}`);

  async function ask(parameters, signal) {
    const headers = { Accept: "application/sparql-results+json, text/turtle" };
    const response = await fetch(form.action, { method: "POST", headers, body: new URLSearchParams(parameters), signal })
      .catch(() => Promise.reject(new Error("The site does not answer. Check your connection, and try again.")));
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  /** Saves the answer to the query that was run, whatever the editor holds by now. */
  async function save(query, download) {
    try {
      const href = URL.createObjectURL(await (await ask({ query, download })).blob());
      element("a", { href, download: `results.${download}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    } catch (error) {
      report(error.message, "failed");
    }
  }

  let running;
  function clear() {
    running?.abort();
    report("");
    for (const part of [results, downloads]) part.replaceChildren();
    colour();
  }

  async function run() {
    clear();
    remember();
    report("Running…");
    const [query, started, { signal }] = [text.value, performance.now(), (running = new AbortController())];
    try {
      const [summary, formats] = await show(await ask({ query }, signal));
      report(`${summary} · ${Math.round(performance.now() - started)} ms`);
      for (const format of formats)
        downloads.append(element("button", { type: "button", onclick: () => save(query, format) }, format.toUpperCase()));
      if (results.getBoundingClientRect().top > innerHeight * 0.8) status.parentNode.scrollIntoView();
    } catch (error) {
      if (signal.aborted) return;
      report(error.message, "failed");
      if (query === text.value) colour(error.message.match(/at line (\d+), column (\d+)/)?.slice(1).map(Number));
      status.scrollIntoView({ block: "nearest" });
    }
  }

  /** Unlike setting the value, this can be undone. */
  function replace(query) {
    text.focus({ preventScroll: true });
    text.select();
    if (!document.execCommand("insertText", false, query)) text.value = query;
    if (matchMedia("(pointer: coarse)").matches) text.blur(); // no keyboard over the results
  }

  const inAddress = () => new URLSearchParams(location.hash.slice(1)).get("query");

  // The address keeps each edit, so the browser need not restore the text behind its colours.
  let pause;
  text.addEventListener("input", () => {
    colour();
    clearTimeout(pause);
    pause = setTimeout(remember, 300);
  });
  text.addEventListener("change", remember);
  text.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    run();
  });
  for (const example of document.querySelectorAll("[data-query]"))
    example.addEventListener("click", () => {
      replace(example.dataset.query);
      run();
    });
  addEventListener("hashchange", () => {
    if (inAddress() === null) return;
    replace(inAddress());
    clear();
  });
  function restore() {
    text.value = inAddress() ?? text.value;
    colour();
  }
  addEventListener("pageshow", (event) => event.persisted && restore());
  restore();
})();
