// The stretch of a log that is on the page. Lines come and go at either end, while those in view
// stay where they are. Each line has its offset in the log as `data-at`.

const MOST_LINES = 4000;
const MOST_BYTES = 512 * 1024;
// Selected lines are never removed. Once they make the stretch this many times too long, it stops growing.
const MOST_TIMES_OVER = 4;
const NEAR_PIXELS = 300;

export class LogLines {
  start = 0;
  stop = 0;
  // Where the next excerpt starts. If that is before `stop`, it draws the last line again.
  resume = 0;
  // Whether the user has left the view at the bottom.
  #isPinned = true;
  #lastTop = 0;

  constructor(scroller) {
    this.scroller = scroller;
    this.list = scroller.querySelector(".log-lines");
    this.earlier = scroller.querySelector('[data-go="earlier"]');
    new ResizeObserver(() => this.isPinned && this.toBottom()).observe(scroller);
  }

  get isPinned() {
    // A change of size also takes the view off the bottom, but only the user scrolls it up.
    if (this.#pixelsBelow < 4) this.#isPinned = true;
    else if (this.scroller.scrollTop < this.#lastTop) this.#isPinned = false;
    this.#lastTop = this.scroller.scrollTop;
    return this.#isPinned;
  }

  get isNearTop() {
    return this.scroller.scrollTop < NEAR_PIXELS;
  }

  get isNearBottom() {
    return this.#pixelsBelow < NEAR_PIXELS;
  }

  get hasSelection() {
    return isIn(selectedRange(), this.list);
  }

  get isFull() {
    return this.#isOver(MOST_TIMES_OVER) && this.hasSelection;
  }

  // `excerpt` has `lines`, `start`, `stop` and `resume`. A tail has earlier text, but no offset yet.
  replace(excerpt) {
    this.list.replaceChildren(...excerpt.lines);
    ({ start: this.start = 0, stop: this.stop = 0, resume: this.resume = 0 } = excerpt);
    this.earlier.hidden = !this.start && !excerpt.tail;
  }

  append(excerpt) {
    const [first, ...others] = excerpt.lines;
    if (!first) return;
    const last = this.list.lastElementChild;
    if (this.resume === this.stop) this.list.append(first);
    else if (!isIn(selectedRange(), last) || last.innerHTML !== first.innerHTML) last.replaceChildren(...first.childNodes);
    this.list.append(...others);
    ({ stop: this.stop, resume: this.resume } = excerpt);
    this.#keepingInPlace(this.list.lastElementChild, () => {
      this.#trim("firstElementChild", (line) => (this.start = Number(line.nextElementSibling.dataset.at)));
    });
  }

  prepend(excerpt) {
    this.#keepingInPlace(this.list.firstElementChild, () => {
      this.list.prepend(...excerpt.lines);
      this.start = excerpt.start;
      this.#trim("lastElementChild", (line) => (this.stop = this.resume = Number(line.dataset.at)));
    });
  }

  // Gives a tail the offset at which it has been found.
  moveTo(offset) {
    for (const line of this.list.children) line.dataset.at = Number(line.dataset.at) + offset;
    for (const edge of ["start", "stop", "resume"]) this[edge] += offset;
  }

  toTop() {
    this.#scrollTo(0);
  }

  toBottom() {
    this.#scrollTo(this.scroller.scrollHeight);
  }

  toFound() {
    const line = this.list.querySelector(".found") ?? this.list;
    const below = line.getBoundingClientRect().top - this.scroller.getBoundingClientRect().top;
    this.#scrollTo(this.scroller.scrollTop + below - this.scroller.clientHeight / 3);
  }

  get #pixelsBelow() {
    return this.scroller.scrollHeight - this.scroller.clientHeight - this.scroller.scrollTop;
  }

  #scrollTo(top) {
    this.scroller.scrollTop = top;
    this.#lastTop = this.scroller.scrollTop;
    this.#isPinned = this.#pixelsBelow < 4;
  }

  #keepingInPlace(line, change) {
    const before = line?.getBoundingClientRect().top;
    change();
    this.earlier.hidden = !this.start;
    // Even a scroll by nothing would interrupt a smooth scroll that the user has begun.
    const moved = line ? line.getBoundingClientRect().top - before : 0;
    if (moved) this.#scrollTo(this.scroller.scrollTop + moved);
  }

  #isOver(times, count = this.list.childElementCount) {
    return count > MOST_LINES * times || this.stop - this.start > MOST_BYTES * times;
  }

  // Removes lines from one end until the stretch is short enough, or a selected line is reached.
  #trim(end, beforeRemoving) {
    // Asking for the selection lays out the whole page, so it must not happen for each line.
    const selected = selectedRange();
    for (let count = this.list.childElementCount; count > 1 && this.#isOver(1, count); count--) {
      const line = this.list[end];
      if (isIn(selected, line)) return;
      beforeRemoving(line);
      line.remove();
    }
  }
}

function selectedRange() {
  const selection = getSelection();
  return selection.type === "Range" ? selection.getRangeAt(0) : undefined;
}

function isIn(range, element) {
  return range?.intersectsNode(element) ?? false;
}
