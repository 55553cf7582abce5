// Keeps the elements that have `data-live` and an id up to date, by asking for the page again.
// Each update ends with the event `pcm:updated` on the document.

import { merge } from "./merge.js";
import { showLocalTimes } from "./times.js";

const SHORTEST_PAUSE = 2000;
const LONGEST_PAUSE = 15000;
const TIMEOUT = 20000;
// A page that is slow to make is asked for less often, so that each takes a small share of a server.
const PAUSE_PER_MILLISECOND = 30;

export async function keepUpToDate() {
  let pause = SHORTEST_PAUSE;
  while (document.querySelector("[data-live], [data-retry]")) {
    await new Promise((resume) => setTimeout(resume, pause));
    await untilVisible();
    const began = performance.now();
    showConnection(await update());
    const earned = (performance.now() - began) * PAUSE_PER_MILLISECOND;
    pause = Math.min(Math.max(earned, SHORTEST_PAUSE), LONGEST_PAUSE);
  }
}

export async function untilVisible() {
  while (document.hidden) {
    await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
  }
}

// Asks the server for something in the background. Returns `text`, or else a `problem`.
export async function ask(url) {
  try {
    const response = await fetch(url, {
      headers: { "PCM-Refresh": "1" },
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT),
    });
    if (response.ok) return { text: await response.text() };
    // A proxy that signs people in answers with a redirect when their session there has ended.
    if (response.status === 401 || response.type === "opaqueredirect") return { problem: "signed-out" };
    return { problem: response.status === 429 || response.status >= 500 ? "unreachable" : "gone" };
  } catch {
    return { problem: "unreachable" };
  }
}

// Shows the banner for a problem that `ask` gave, or none.
export function showConnection(problem) {
  for (const banner of document.querySelectorAll("#connection [data-when]")) {
    banner.hidden = banner.dataset.when !== problem;
  }
}

async function update() {
  const { text, problem } = await ask(document.body.dataset.here);
  if (document.querySelector("[data-retry]")) {
    if (problem !== "unreachable") location.reload();
    return undefined;
  }
  if (problem) return problem;
  const fresh = new DOMParser().parseFromString(text, "text/html");
  showLocalTimes(fresh);
  for (const region of document.querySelectorAll("[data-live]")) {
    const replacement = fresh.getElementById(region.id);
    if (replacement) merge(region, replacement);
  }
  document.title = fresh.title;
  document.dispatchEvent(new Event("pcm:updated"));
  return undefined;
}
