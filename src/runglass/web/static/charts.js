// Charts are drawn by the server. This adds tips under the pointer, and zooming into a timeline.

const element = (tag, className, textContent = "") =>
  Object.assign(document.createElement(tag), { className, textContent });

const tip = element("div", "tip");
tip.hidden = true;
tip.ariaHidden = "true";
document.body.append(tip);

// `data-tip` holds lines: a heading, then rows of a label, a value and a tone, parted by tabs.
function showTip(target, x, y) {
  const owner = target.closest?.("[data-tip]");
  tip.hidden = !owner;
  if (!owner) return;
  const [heading, ...rows] = owner.dataset.tip.split("\n");
  tip.replaceChildren(element("b", "clip", heading));
  for (const row of rows) {
    const [label, value, tone] = row.split("\t");
    const name = element("span", "clip", label);
    if (tone) name.prepend(element("i", `swatch ${tone}`));
    tip.append(name, element("span", "number", value));
  }
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(4, x + width + 24 > innerWidth ? x - width - 14 : x + 14)}px`;
  tip.style.top = `${Math.max(4, Math.min(y + 14, innerHeight - height - 8))}px`;
}

addEventListener("pointermove", (event) => showTip(event.target, event.clientX, event.clientY));
addEventListener("focusin", ({ target }) => {
  const { right, top } = target.getBoundingClientRect();
  showTip(target, right, top);
});
addEventListener("scroll", () => (tip.hidden = true), true);
addEventListener("keydown", (event) => event.key === "Escape" && (tip.hidden = true));

// `data-zoom` lists the axis as [position, time] pairs, since it leaves out idle stretches.
function timeAt(axis, position) {
  const after = Math.max(1, axis.findIndex(([x]) => x >= position));
  const [[x0, t0], [x1, t1]] = [axis[after - 1], axis[after]];
  return Math.round(t0 + ((t1 - t0) * (position - x0)) / (x1 - x0 || 1));
}

const MIN_DRAG_PX = 8;

addEventListener("pointerdown", (down) => {
  const timeline = down.target.closest?.(".track")?.closest("[data-zoom]");
  if (!timeline || down.button || down.pointerType === "touch") return;
  down.preventDefault();
  const { left, width } = down.target.closest(".track").getBoundingClientRect();
  const { top, height } = timeline.getBoundingClientRect();
  const axis = JSON.parse(timeline.dataset.zoom);
  const brush = element("div", "brush");
  const span = (event) =>
    [down.clientX, event.clientX].map((x) => Math.min(Math.max(x, left), left + width)).sort((a, b) => a - b);
  const drag = new AbortController();
  const during = (name, act) => addEventListener(name, act, { signal: drag.signal });
  during("pointermove", (event) => {
    const [from, to] = span(event);
    Object.assign(brush.style, { left: `${from}px`, width: `${to - from}px`, top: `${top}px`, height: `${height}px` });
    document.body.append(brush);
  });
  during("pointerup", (event) => {
    drag.abort();
    brush.remove();
    const [from, to] = span(event);
    if (to - from < MIN_DRAG_PX) return;
    const address = new URL(location);
    const at = (x) => timeAt(axis, Math.min(100, (100 * (x - left)) / width));
    address.searchParams.set("from", at(from));
    address.searchParams.set("to", Math.max(at(to), at(from) + 1));
    address.searchParams.delete("page");
    location.assign(address);
  });
});
