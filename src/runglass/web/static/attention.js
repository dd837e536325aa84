// Shows in the tab's title and icon that a run waits, and sends notifications if the user asked for them.

const title = document.title;
const button = document.getElementById("notify");
const allowed = () => localStorage.getItem("notify") === "on" && window.Notification?.permission === "granted";
let states = null;

export function showWaiting(runs) {
  const waiting = runs.filter((run) => run.state === "waiting").length;
  document.title = waiting ? `(${waiting}) Waiting for you · ${title}` : title;
  const icon = document.querySelector("link[rel=icon]");
  const wanted = import.meta.resolve(waiting ? "./waiting.svg" : "./idle.svg");
  if (icon.href !== wanted) icon.href = wanted;
  Object.assign(document.getElementById("waiting-count"), { hidden: !waiting, textContent: waiting });
}

export function notify(runs) {
  const before = states;
  states = new Map(runs.map((run) => [run.id, run.news]));
  if (!before || !allowed()) return;
  for (const run of runs) {
    // A run first seen when it has already ended is imported history, not news.
    const fresh = before.has(run.id) ? before.get(run.id) !== run.news : run.state === "waiting";
    if (!run.news || !fresh) continue;
    const note = new Notification(run.news, { body: run.place, tag: run.id });
    note.onclick = () => window.focus();
  }
}

function showChoice() {
  const blocked = !window.Notification || Notification.permission === "denied";
  button.setAttribute("aria-pressed", allowed());
  button.lastElementChild.textContent = blocked ? "Notifications blocked" : allowed() ? "Notifying" : "Notify me";
  button.title = blocked
    ? "Allow notifications in the browser's settings for this site"
    : "Notify me when a run waits, is stuck or ends";
}

button.addEventListener("click", async () => {
  const on = !allowed() && (await window.Notification?.requestPermission()) === "granted";
  localStorage.setItem("notify", on ? "on" : "off");
  showChoice();
});
addEventListener("storage", showChoice);
showChoice();
