// Keeps the page current by fetching it again. The server does all the drawing.
"use strict";

const interval = 3000;
const patience = 20000;

function replace(old, fresh) {
  // Leave alone what has not changed, and what the reader is about to copy.
  const selection = getSelection();
  if (old.isEqualNode(fresh) || (!selection.isCollapsed && selection.containsNode(old, true))) return;
  const focused = old.contains(document.activeElement) && document.activeElement.getAttribute("href");
  old.replaceWith(fresh);
  [...fresh.querySelectorAll("a")].find((a) => a.getAttribute("href") === focused)?.focus({ preventScroll: true });
}

// A page that can no longer be refreshed must not go on looking healthy.
function outOfDate(why) {
  document.body.classList.toggle("out-of-date", why !== "");
  document.getElementById("lost").hidden = why === "";
  document.getElementById("why").textContent = why;
  if (why !== "") document.title = "Out of date · heartbeat";
}

async function refresh() {
  try {
    // Not location.href, which may hold a password that fetch would refuse.
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(patience) });
    const text = await response.text();
    if (!response.ok) return outOfDate(`The watchdog says: ${text}`);
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const old of document.querySelectorAll("[data-live]")) replace(old, page.getElementById(old.id));
    document.title = page.title;
    outOfDate("");
  } catch {
    outOfDate("The watchdog does not answer.");
  }
}

async function follow() {
  if (!document.hidden) await refresh();
  setTimeout(follow, interval);
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
setTimeout(follow, interval);
