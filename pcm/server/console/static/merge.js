// Makes an element match a fresh copy of itself, while keeping whatever its reader is doing.
//
// Nodes are changed in place, and so keep their focus, their scroll position, and what was typed
// or ticked in them. Children are paired by id, and those without one by their order.

export function merge(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data && !isSelected(old)) old.data = fresh.data;
  } else if (!old.matches("[data-keep], [name=nonce]") && !old.isEqualNode(fresh)) {
    mergeAttributes(old, fresh);
    mergeChildren(old, fresh);
  }
}

function mergeAttributes(old, fresh) {
  // The reader decides whether a `details` is open, and forms.js whether a form is being sent.
  const isTheirs = (name) => name === "open" || name === "aria-busy";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isTheirs(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isTheirs(name)) old.setAttribute(name, value);
  }
}

function mergeChildren(old, fresh) {
  const unpaired = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((child) => [unpaired.get(keyOf(child))?.shift(), child]);
  const kept = new Set();
  for (const leftover of [...unpaired.values()].flat()) {
    if (isInUse(leftover)) {
      kept.add(leftover);
      leftover.toggleAttribute?.("data-stale", true);
    } else {
      leftover.remove();
    }
  }
  let next = old.firstChild;
  for (const [existing, child] of pairs) {
    if (existing && mayStay(existing, next, kept)) next = existing.nextSibling;
    else old.insertBefore(existing ?? child, next);
    if (existing) merge(existing, child);
  }
}

// Moving a node takes its focus and selection away, and can make the page jump. So it stays where it
// is if it has either, or if only text and leftovers lie before it. What it passes is moved later.
function mayStay(node, next, leftovers) {
  let isBlocked = false;
  for (let each = next; each; each = each.nextSibling) {
    if (each === node) return !isBlocked || hasCursor(node);
    isBlocked ||= each.nodeType === Node.ELEMENT_NODE && !leftovers.has(each);
  }
  return false;
}

function keyOf(node) {
  return `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
}

function isSelected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

function hasCursor(node) {
  return isSelected(node) || node.contains(document.activeElement);
}

function isInUse(node) {
  if (hasCursor(node)) return true;
  if (node.nodeType !== Node.ELEMENT_NODE) return false;
  const controls = node.querySelectorAll("[data-keep], input:not([type=hidden]), textarea");
  return node.matches("[data-keep]") || [...controls].some(isEdited);
}

function isEdited(control) {
  if (control.matches("[data-keep], [data-row-tick]:checked")) return true;
  if (control.matches("[type=checkbox], [type=radio]")) return control.checked !== control.defaultChecked;
  return control.value !== control.defaultValue;
}
