// Searches a log. The server looks through a little for each request, so this asks again and again.

import { ask } from "./live.js";

// The search waits for the user after this many matches, and the list keeps only the latest pages.
const MATCHES_A_PAGE = 100;
const MOST_MATCHES = 2000;

export class LogSearch {
  #running;

  // `onProblem` hears when the server does not answer.
  constructor(panel, onProblem) {
    Object.assign(this, { url: panel.dataset.url, onProblem, box: panel.querySelector(".log-search") });
    this.progress = this.box.querySelector(".log-progress");
    this.list = this.box.querySelector(".log-matches");
  }

  begin(replica, text) {
    this.#running = undefined;
    this.list.replaceChildren();
    this.progress.replaceChildren();
    this.box.hidden = !text;
    if (text) this.#run(`?${new URLSearchParams({ replica, q: text })}`);
  }

  goOn() {
    const link = this.progress.querySelector("[data-more]");
    if (link) this.#run(link.search);
  }

  get isUnfinished() {
    return this.list.childElementCount < MATCHES_A_PAGE && this.progress.querySelector("[data-more]");
  }

  async #run(query) {
    const run = (this.#running = Symbol());
    this.box.ariaBusy = "true";
    // A step that could not read a part of the log says so, and the later steps must not hide that.
    let unread = this.progress.querySelector(".log-problem");
    for (let found = 0; query && found < MATCHES_A_PAGE; ) {
      const { text, problem } = await ask(`${this.url}/matches${query}`);
      if (run !== this.#running) return;
      this.onProblem(problem);
      if (problem) break;
      const step = new DOMParser().parseFromString(text, "text/html");
      const matches = [...step.querySelectorAll("li")];
      unread = step.querySelector(".log-problem") ?? unread;
      this.progress.replaceChildren(...step.querySelector(".log-progress").childNodes, unread ?? "");
      this.list.append(...matches);
      while (this.list.childElementCount > MOST_MATCHES) this.list.firstElementChild.remove();
      found += matches.length;
      query = this.progress.querySelector("[data-more]")?.search;
    }
    this.box.ariaBusy = null;
  }
}
