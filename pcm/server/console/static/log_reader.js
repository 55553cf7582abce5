// Decides which part of a log to ask for next, and puts the answer on the page. It makes one short
// request at a time, because a browser allows only six connections to a host for all of its tabs.

import { ask, untilVisible } from "./live.js";
import { LogLines } from "./log_lines.js";

const FOLLOWING_PAUSE = 1000;
const FAILURE_PAUSE = 3000;
const NUMBERS = ["replicas", "replica", "attempts", "attempt", "size", "tailOffset", "start", "stop", "resume"];

// Returns what job_log/excerpt.html says.
function readExcerpt(root) {
  const status = root.querySelector(".log-status");
  const excerpt = { status, tail: status.dataset.tail, lines: [...root.querySelector(".log-lines").children] };
  for (const name of NUMBERS) if (name in status.dataset) excerpt[name] = Number(status.dataset[name]);
  for (const name of ["current", "complete", "jobEnded", "uncopied", "problem"]) excerpt[name] = name in status.dataset;
  return excerpt;
}

export class LogReader {
  // The latest answer.
  #known;
  // The query for a part of the log that is to replace what is shown.
  #jump = {};
  // The fingerprint of the lines on the page, while they are a tail that has no offset yet.
  #tail;
  // Whether the lines reached the end of the log when they were last added to.
  #isAtEnd = true;
  #wantsEarlier = false;
  #problem;
  #restingAfter;
  #wake = () => {};

  // `onAnswer` hears of each answer, and `onState` gets a word for what the reader is doing.
  constructor(panel, { onAnswer, onState }) {
    Object.assign(this, { panel, onAnswer, onState, lines: new LogLines(panel.querySelector(".log-text")) });
    this.lines.scroller.addEventListener("scroll", () => {
      if (this.lines.isNearTop && !this.lines.isPinned) this.#wantsEarlier = true;
      this.#reconsider();
    });
    document.addEventListener("selectionchange", () => this.#reconsider());
  }

  // Starts with the lines that came with the page, if `query` says which those are.
  async run(query) {
    if (query) {
      this.#jump = undefined;
      this.#take({ kind: "jump", query }, readExcerpt(this.panel));
    }
    for (;;) {
      await untilVisible();
      const step = this.#nextStep();
      const pause = step ? await this.#perform(step) : Infinity;
      this.#showState();
      if (pause && !(this.#jump && this.#jump !== step?.query)) await this.#rest(pause, step?.kind);
    }
  }

  jumpTo(query) {
    if (this.lines.hasSelection) getSelection().removeAllRanges();
    this.#jump = query;
    this.#wake();
  }

  loadEarlier() {
    this.#wantsEarlier = true;
    this.#reconsider();
  }

  get #isFollowing() {
    return this.#isAtEnd && this.lines.isPinned && !this.lines.hasSelection;
  }

  #nextStep() {
    if (this.#jump) return { kind: "jump", query: this.#jump };
    const { lines } = this;
    const { replica, attempt, complete, jobEnded, size } = this.#known;
    const step = (kind, query) => ({ kind, query: { replica, attempt: attempt || "", ...query } });
    if (this.#problem === "gone" || lines.isFull) return undefined;
    if (this.#wantsEarlier && this.#tail) return step("copy", { tail: this.#tail, copy: 1 });
    if (this.#wantsEarlier && lines.start) return step("earlier", { before: lines.start });
    this.#wantsEarlier = false;
    if (!this.#isAtEnd) return lines.isNearBottom ? step("later", { after: lines.resume }) : undefined;
    if (!this.#isFollowing) return undefined;
    if (this.#tail) return complete && jobEnded && this.#known.uncopied ? undefined : step("follow", { tail: this.#tail });
    return complete && jobEnded && lines.stop >= size ? undefined : step("follow", { follow: lines.resume });
  }

  // Returns how long to wait before the next step.
  async #perform(step) {
    const { text, problem } = await ask(`${this.panel.dataset.url}/excerpt?${new URLSearchParams(step.query)}`);
    this.#problem = problem;
    const isOvertaken = this.#jump && this.#jump !== step.query;
    if (isOvertaken) return 0;
    if (problem) return FAILURE_PAUSE;
    this.#jump = undefined;
    return this.#take(step, readExcerpt(new DOMParser().parseFromString(text, "text/html")));
  }

  #take({ kind, query }, answer) {
    const { lines } = this;
    const [before, hasLines] = [`${lines.start} ${lines.stop}`, "start" in answer];
    this.#known = answer;
    this.onAnswer(answer);
    if ("tailOffset" in answer) {
      lines.moveTo(answer.tailOffset);
      this.#tail = undefined;
      this.#wantsEarlier ||= lines.isNearTop;
      return 0;
    }
    if (kind === "jump") this.#show(answer, query);
    else if (kind === "earlier") this.#addEarlier(answer);
    else if (kind === "later") this.#addLater(answer);
    else if (hasLines && this.#isFollowing) this.#follow(answer);
    // The tail that the user wants to scroll back from has not been found in the copy.
    else if (hasLines && kind === "copy" && !answer.tail && !lines.hasSelection) this.#show(answer, {});
    const hasMoved = before !== `${lines.start} ${lines.stop}`;
    const hasMore = kind === "earlier" || (!this.#tail && lines.stop < answer.size);
    return hasMoved && hasMore ? 0 : FOLLOWING_PAUSE;
  }

  #addEarlier(answer) {
    const { stop } = this.lines;
    this.lines.prepend(answer);
    this.#wantsEarlier = false;
    this.#isAtEnd &&= this.lines.stop === stop;
  }

  #addLater(answer) {
    this.lines.append(answer);
    this.#isAtEnd = answer.current && answer.stop >= answer.size;
  }

  #follow(answer) {
    const continues = !answer.tail && !this.#tail && answer.start === this.lines.resume;
    if (continues) this.lines.append(answer);
    else this.lines.replace(answer);
    this.#tail = answer.tail;
    this.lines.toBottom();
  }

  #show(answer, query) {
    const { lines } = this;
    lines.replace(answer);
    this.#tail = answer.tail;
    this.#wantsEarlier = false;
    const isEnd = !["at", "after", "before"].some((name) => name in query);
    this.#isAtEnd = isEnd || (answer.current && lines.stop >= answer.size);
    if ("at" in query) lines.toFound();
    else if ("after" in query) lines.toTop();
    else lines.toBottom();
  }

  #rest(pause, kind) {
    return new Promise((resume) => {
      const timer = pause < Infinity && setTimeout(() => this.#wake(), pause);
      this.#restingAfter = kind;
      this.#wake = () => {
        clearTimeout(timer);
        resume();
      };
    });
  }

  // What the user does ends a pause only if it calls for another kind of request.
  #reconsider() {
    const step = this.#nextStep();
    if (step && step.kind !== this.#restingAfter) this.#wake();
    this.#showState();
  }

  #showState() {
    const known = this.#known;
    if (this.#problem || !known?.attempt) this.onState(this.#problem);
    else if (known.complete) this.onState(this.#isAtEnd && this.lines.isPinned ? "ended" : undefined);
    else if (known.problem) this.onState(undefined);
    else this.onState(this.#isFollowing ? "following" : "paused");
  }
}
