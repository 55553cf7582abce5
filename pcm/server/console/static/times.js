// Shows times in the browser's time zone. The server writes them in UTC.

// Swedish is the locale whose dates read 2026-03-09 14:05:00, as they do in the server's text.
const local = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium" });

export function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const text = local.format(new Date(time.dateTime));
    time.title = `${text} ${local.resolvedOptions().timeZone}`;
    if ("local" in time.dataset) time.textContent = text;
  }
}
