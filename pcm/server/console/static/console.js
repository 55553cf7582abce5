// The script of every page. The pages also work without it, but are then not live.

import { enhanceForms } from "./forms.js";
import { keepUpToDate } from "./live.js";
import { showLocalTimes } from "./times.js";

// A refused form is shown at the address that it was posted to, which cannot be loaded again.
if ("failed" in document.body.dataset) history.replaceState(null, "", document.body.dataset.here);

showLocalTimes(document);
enhanceForms();
keepUpToDate();

const menu = document.querySelector(".menu");
document.addEventListener("click", (event) => {
  if (!menu.contains(event.target)) menu.open = false;
});
menu.addEventListener("keydown", (event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
