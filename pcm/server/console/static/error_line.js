// Selects the line of a text area that its error names, because a text area has no line numbers.

export function selectErrorLine() {
  const area = document.querySelector("textarea[aria-invalid]");
  const number = Number(area?.parentElement.querySelector(".error").textContent.match(/^line (\d+): /)?.[1]);
  if (!number) return;
  const lines = area.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((total, line) => total + line.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
  area.scrollTop = (area.scrollHeight * (number - 1)) / lines.length - area.clientHeight / 2;
}

selectErrorLine();
