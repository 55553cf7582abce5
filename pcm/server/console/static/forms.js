// Conveniences for forms, which templates ask for with attributes:
//
//   data-row-tick      a box that selects a row
//   data-tick-all      a box that ticks all of its form's rows
//   data-needs-ticks   a button that is disabled while none of its form's rows is ticked
//   data-tick-count    an `output` that shows how many are
//   data-auto-submit   a list that submits its form when an option is chosen with the mouse
//   data-copy="ID"     a button that copies the text of that element

// A download, or a request that was cancelled, leaves the page in place.
const BUSY_MILLISECONDS = 5000;

export function enhanceForms() {
  document.addEventListener("change", onChange);
  document.addEventListener("click", onClick);
  document.addEventListener("submit", onSubmit);
  document.addEventListener("pcm:updated", showTicks);
  window.addEventListener("pageshow", showTicks);
  showTicks();
  document.querySelector("[aria-invalid]")?.focus();
}

function controls(form, selector) {
  return [...form.elements].filter((each) => each.matches(selector));
}

function showTicks() {
  for (const form of document.forms) {
    const rows = controls(form, "[data-row-tick]");
    const ticked = rows.filter((box) => box.checked).length;
    for (const button of controls(form, "[data-needs-ticks]")) button.disabled = !ticked;
    for (const output of controls(form, "[data-tick-count]")) output.value = ticked;
    for (const box of controls(form, "[data-tick-all]")) {
      box.checked = ticked > 0 && ticked === rows.length;
      box.indeterminate = ticked > 0 && ticked < rows.length;
    }
  }
}

// Arrow keys change a list's value one option at a time, so they must not load a page for each.
let usingKeyboard = false;
document.addEventListener("keydown", () => (usingKeyboard = true));
document.addEventListener("pointerdown", () => (usingKeyboard = false));

function onChange({ target }) {
  if (target.matches("[data-tick-all]")) {
    for (const box of controls(target.form, "[data-row-tick]")) box.checked = target.checked;
  }
  if (target.matches("[data-auto-submit]") && !usingKeyboard) target.form.requestSubmit();
  showTicks();
}

function onClick({ target }) {
  const source = document.getElementById(target.closest("[data-copy]")?.dataset.copy);
  if (!source) return;
  // Browsers offer the clipboard only over HTTPS. Elsewhere the text is left selected.
  getSelection().selectAllChildren(source);
  navigator.clipboard?.writeText(source.textContent);
}

function onSubmit(event) {
  const form = event.target;
  if (form.method !== "post" || event.defaultPrevented) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  const free = () => (form.ariaBusy = null);
  setTimeout(free, BUSY_MILLISECONDS);
  window.addEventListener("pagehide", free, { once: true });
}
