// Keeps a page current, and answers its controls and keys.

import { notify, showWaiting } from "./attention.js";
import "./charts.js";
import { connect, throttled } from "./connection.js";
import { morph, morphChildren } from "./morph.js";

const main = document.getElementById("main");
const STATES = {
  live: ["Live", ""],
  lost: ["Reconnecting", "The connection is lost, so this page may be out of date. Trying again…"],
  "signed-out": ["Signed out", "You are signed out, so this page may be out of date. Reload it to sign in."],
};
let state = "live";
let loadedAt = performance.now();

// Stopwatches count from the server's clock, which may differ from the browser's.
function tick() {
  if (state !== "live") return;
  const now = Number(main.dataset.now) + performance.now() - loadedAt;
  for (const watch of main.querySelectorAll("[data-since]")) {
    const seconds = Math.max(0, Math.floor((now - watch.dataset.since) / 1000));
    const parts = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
    watch.textContent = parts
      .slice(parts[0] ? 0 : 1)
      .map((part, index) => String(part).padStart(index ? 2 : 1, "0"))
      .join(":");
  }
}

// Null if the server is away.
async function read(address) {
  const html = await fetch(address, { headers: { accept: "text/html" } })
    .then((response) => response.ok && response.text())
    .catch(() => null);
  return html ? new DOMParser().parseFromString(html, "text/html") : null;
}

// A slow part comes after its page, and is renewed less often.
const PARTS_MS = 30_000;
const partsAskedAt = new WeakMap();
async function load(part) {
  if (performance.now() - partsAskedAt.get(part) < PARTS_MS) return;
  const first = !partsAskedAt.has(part);
  partsAskedAt.set(part, performance.now());
  const page = await read(part.dataset.load);
  if (page) morphChildren(part, page.body);
  else if (first) part.lastElementChild.textContent = "This could not be loaded yet.";
}
const loadParts = () => main.querySelectorAll("[data-load]").forEach(load);
loadParts();

const scriptOf = (page) => page.querySelector("script").getAttribute("src");
const renew = throttled(async () => {
  if (document.hidden || !("refresh" in main.dataset)) return;
  const page = await read(location.href);
  const fresh = page?.getElementById("main");
  if (!fresh) return;
  // After an upgrade, the new page would not fit this one's styles and scripts.
  if (scriptOf(page) !== scriptOf(document)) return location.reload();
  morph(main, fresh);
  morph(document.getElementById("notice"), page.getElementById("notice"));
  loadedAt = performance.now();
  tick();
  loadParts();
}, Number(main.dataset.refresh ?? 0), false);

connect((news) => {
  if (news.state) {
    state = news.state;
    const [word, warning] = STATES[state];
    const sign = document.getElementById("connection");
    sign.dataset.state = state;
    sign.lastElementChild.textContent = word;
    const banner = document.getElementById("offline");
    if (banner.textContent !== warning) Object.assign(banner, { hidden: !warning, textContent: warning });
  }
  if (news.runs) showWaiting(news.runs);
  if (news.changed) renew();
}, notify);
document.addEventListener("visibilitychange", renew);
tick();
setInterval(tick, 500);

document.getElementById("theme").addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.theme = root.theme === "system" || root.theme === system ? { dark: "light", light: "dark" }[system] : "system";
  localStorage.setItem("theme", root.theme);
});

// A filter applies when it is chosen, and the address holds only those that are set.
document.addEventListener("change", ({ target }) => target.matches(".filters select") && target.form.requestSubmit());
document.addEventListener("formdata", ({ target, formData }) => {
  if (!target.matches(".filters")) return;
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});

// 1 to 9 open the pages in the navigation's order; / goes to the search field.
addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
  if (event.target.matches("input, select, textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = main.querySelector("input[type=search]");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  } else if (/^[1-9]$/.test(event.key)) document.querySelectorAll(".side nav a")[event.key - 1]?.click();
});
