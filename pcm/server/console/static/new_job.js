// Takes a plan away as soon as the job is edited. The server would not submit an edited job either.

import "./error_line.js";

document.querySelector(".draft").addEventListener("input", () => {
  for (const each of document.querySelectorAll("[data-planned]")) each.hidden = true;
  for (const each of document.querySelectorAll("[data-outdated]")) each.hidden = false;
});
