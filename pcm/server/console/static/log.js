// Connects the controls of job_log/panel.html to the reader and the search.

import { LogReader } from "./log_reader.js";
import { LogSearch } from "./log_search.js";

const panel = document.getElementById("log");
const isPage = panel.classList.contains("log-page");
const choices = panel.querySelector(".log-choices").elements;
const finder = panel.querySelector(".log-find");
const status = panel.querySelector(".log-status");

const reader = new LogReader(panel, { onAnswer, onState });
const search = new LogSearch(panel, (problem) => problem && onState(problem));

function onAnswer(answer) {
  // Leaving an unchanged message alone keeps a screen reader from repeating it.
  if (status.innerHTML !== answer.status.innerHTML) status.replaceChildren(...answer.status.childNodes);
  panel.classList.toggle("never-started", !answer.attempts);
  offer(choices.replica, 0, answer.replicas, answer.replica);
  offer(choices.attempt, 1, answer.attempts, answer.attempt);
  for (const link of panel.querySelectorAll("[data-for-replica]")) link.search = `replica=${answer.replica}`;
}

function offer(select, first, count, chosen) {
  while (select.length > count) select.remove(count);
  while (select.length < count) select.add(new Option(first + select.length));
  if (select.value !== String(chosen)) select.value = chosen;
  select.parentElement.hidden = count < 2;
}

function onState(word) {
  for (const each of panel.querySelectorAll(".log-footer [data-when]")) each.hidden = each.dataset.when !== word;
}

function jumpTo(query) {
  reader.jumpTo(query);
  remember(query);
}

// The log's own page keeps its view in the URL.
function remember(query) {
  const given = Object.entries({ ...query, q: finder.elements.q.value }).filter(([, value]) => value !== "");
  if (isPage) history.replaceState(null, "", `?${new URLSearchParams(given)}`);
}

function chosenLog() {
  return { replica: choices.replica.value, attempt: choices.attempt.value };
}

function queryOf(address) {
  const { q, ...query } = Object.fromEntries(new URLSearchParams(address.search));
  return query;
}

function find() {
  search.begin(choices.replica.value, finder.elements.q.value);
}

choices.replica.addEventListener("change", () => {
  jumpTo({ replica: choices.replica.value });
  find();
});
choices.attempt.addEventListener("change", () => jumpTo(chosenLog()));
finder.addEventListener("submit", (event) => {
  event.preventDefault();
  remember(chosenLog());
  find();
});
finder.addEventListener("input", () => finder.elements.q.value || find());

panel.addEventListener("click", (event) => {
  const link = event.target.closest("[data-go], [data-jump], [data-more]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if ("more" in link.dataset) search.goOn();
  else if (link.dataset.go === "earlier") reader.loadEarlier();
  else if (link.dataset.go) jumpTo({ ...chosenLog(), ...(link.dataset.go === "start" && { after: 0 }) });
  else {
    panel.querySelector("[data-jump][aria-current]")?.removeAttribute("aria-current");
    link.ariaCurrent = "true";
    jumpTo(queryOf(link));
  }
});

reader.run(isPage ? queryOf(location) : undefined);
if (search.isUnfinished) search.goOn();
