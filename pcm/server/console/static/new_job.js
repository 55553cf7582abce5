// Takes a plan away as soon as the job is edited, and brings a job back with the Back button.

import { selectErrorLine } from "./error_line.js";

const main = document.querySelector("main");

// The server would not submit an edited job either.
main.addEventListener("input", () => {
  for (const each of main.querySelectorAll("[data-planned]")) each.hidden = true;
  for (const each of main.querySelectorAll("[data-outdated]")) each.hidden = false;
});

// A browser cannot go back to a page that answered a form. So before such a page is left, its entry
// in the history becomes an ordinary one, which has what was typed.
function remember() {
  const editor = main.querySelector("[data-posted]");
  if (!editor) return;
  const fields = new URLSearchParams(new FormData(editor.closest("form")));
  if (editor.dataset.posted === "switch") fields.set("switch", fields.get("view"));
  history.replaceState({ fields: fields.toString() }, "");
}

// The fields do not include the button that submits, so this can only plan.
async function restore(fields) {
  main.inert = true;
  try {
    const address = main.querySelector("form").action;
    const response = await fetch(address, { method: "POST", body: new URLSearchParams(fields) });
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    if (answer.querySelector("main form")) main.replaceChildren(...answer.querySelector("main").childNodes);
  } finally {
    main.inert = false;
  }
  selectErrorLine();
}

document.addEventListener("submit", remember);
document.addEventListener("click", ({ target }) => target.closest("a[href]:not([href^='#'], [target])") && remember());

if (history.state?.fields && performance.getEntriesByType("navigation")[0].type !== "navigate") {
  restore(history.state.fields);
} else if ("failed" in document.body.dataset) {
  // console.js has already made this entry an ordinary one.
  remember();
}
