// Keeps the page current by fetching it again. The server does all the drawing.
"use strict";

const interval = 2000;
// How long the page may go without news. A report takes 2 s if a daemon is frozen.
const shelfLife = 5000;
const patience = 20000;

// Makes a node like a fresh one, and touches only what differs. A node that is
// replaced takes the reader's selection, focus and scroll anchor with it.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return patchText(old, fresh.data);
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);

  const key = (node) => `${node.nodeName} ${node.id} ${node.classList?.[0]}`;
  const spare = [...old.childNodes];
  const children = [...fresh.childNodes].map((child) => {
    const i = spare.findIndex((node) => key(node) === key(child));
    if (i < 0) return child;
    const [kept] = spare.splice(i, 1);
    patch(kept, child);
    return kept;
  });
  for (const node of spare) node.remove();
  // Moving a node unsettles it too, so the others are moved around the one in use.
  const inUse = getSelection().isCollapsed ? document.activeElement : getSelection().anchorNode;
  const pivot = children.findIndex((child) => child.contains(inUse));
  children.forEach((child, i) => {
    while (i === pivot && old.childNodes[i] !== child) old.childNodes[i].remove();
    if (old.childNodes[i] !== child) old.insertBefore(child, old.childNodes[i] ?? null);
  });
}

function patchText(node, text) {
  let start = 0, end = 0;
  const shorter = Math.min(node.length, text.length);
  while (start < shorter && node.data[start] === text[start]) start++;
  while (start + end < shorter && node.data.at(-1 - end) === text.at(-1 - end)) end++;
  node.replaceData(start, node.length - start - end, text.slice(start, text.length - end));
}

// A page that is not being refreshed must not go on looking healthy. Nor must
// the title of a tab in the background, which is not refreshed at all.
function outOfDate(why) {
  document.body.classList.toggle("out-of-date", why !== "");
  document.getElementById("lost").hidden = why === "";
  document.getElementById("why").textContent = why;
  if (why !== "") document.title = document.hidden ? "heartbeat" : "Out of date · heartbeat";
}

let expiry;
function current() {
  outOfDate("");
  clearTimeout(expiry);
  expiry = setTimeout(() => document.getElementById("lost").hidden && outOfDate("It is waiting for the watchdog."), shelfLife);
}

async function refresh() {
  try {
    // Not location.href, which may hold a password that fetch would refuse.
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(patience) });
    const text = await response.text();
    if (!response.headers.get("Content-Type").startsWith("text/html")) return outOfDate(`The watchdog says: ${text}`);
    if (document.querySelector("a:active")) return; // a link must not move in the middle of a click
    const page = new DOMParser().parseFromString(text, "text/html");
    for (const old of document.querySelectorAll("[data-live]")) patch(old, page.getElementById(old.id));
    document.title = page.title;
    current();
  } catch {
    outOfDate("The watchdog does not answer.");
  }
}

// Resolves after the interval, or when the tab is shown or hidden.
function pause() {
  return new Promise((resolve) => {
    document.onvisibilitychange = resolve;
    setTimeout(resolve, interval);
  });
}

// One request at a time, so that an older reply never overwrites a newer.
async function follow() {
  current();
  await pause();
  for (;;) await Promise.all([pause(), document.hidden || refresh()]);
}

follow();
