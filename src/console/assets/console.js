// Keeps the page current, saves the draft as it is typed, and applies filters. The server makes all the markup.

const SHORTEST_PAUSE_MS = 600;
/** A page that is slow to make is fetched less often. */
const PAUSE_FACTOR = 2;
const TYPING_PAUSE_MS = 200;

let timer = 0;
/** Counts fetches and keystrokes. An answer to anything but the latest is out of date. */
let turn = 0;
/** Orders the saves. It grows with each, even within one millisecond. */
let savedAt = 0;
/** @type {Promise<unknown>} */
let saving = Promise.resolve();

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("id") || node.getAttribute("data-key") : null);

/**
 * Changes only what differs, so that focus, scrolling, typed text and open sections stay.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }

  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  /** @param {Node} node */
  const sort = (node) => `${node.nodeName} ${keyOf(node)}`;
  for (const child of old.childNodes) spare.set(sort(child), [...(spare.get(sort(child)) ?? []), child]);
  const pairs = [...fresh.childNodes].map((child) => ({ child, kept: spare.get(sort(child))?.shift() }));
  for (const child of [...spare.values()].flat()) child.remove();
  let next = old.firstChild;
  for (const { child, kept } of pairs) {
    if (kept) morph(kept, child);
    if (next && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? child, next);
  }
}

/**
 * A control that was typed in no longer follows its attributes, and another tab may have changed it since.
 * @param {Element} control
 */
function takeDraftsValue(control) {
  if (control instanceof HTMLSelectElement) {
    const wanted = [...control.options].find((option) => option.defaultSelected)?.value ?? "";
    if (control.value !== wanted) control.value = wanted;
  } else if (control instanceof HTMLInputElement) {
    control.checked = control.defaultChecked;
    if (control.value.trim() !== control.defaultValue) control.value = control.defaultValue;
  }
}

/** @param {string} problem */
function tell(problem) {
  document.querySelector("#problem p")?.replaceChildren(problem);
  document.getElementById("problem")?.toggleAttribute("hidden", !problem);
}

/** @param {string} html */
function show(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const focused = document.activeElement;
  for (const id of ["top", "main"]) {
    const [old, fresh] = [document.getElementById(id), page.getElementById(id)];
    if (old && fresh) morph(old, fresh);
  }
  document.title = page.title;
  document.querySelectorAll(".draft [name]").forEach(takeDraftsValue);
  // A row that has moved has lost it.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/** @param {number} pause */
function refreshIn(pause) {
  turn += 1;
  clearTimeout(timer);
  timer = setTimeout(refresh, pause);
}

async function refresh() {
  if (document.hidden) return;
  const [own, started] = [turn, performance.now()];
  await saving;
  const html = await fetch(location.href)
    .then((answer) => (answer.ok || answer.status === 404 ? answer.text() : null))
    .catch(() => null);
  if (own !== turn) return;
  document.getElementById("lost")?.toggleAttribute("hidden", html !== null);
  if (html !== null) show(html);
  refreshIn(Math.max(SHORTEST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - started)));
}

/** @param {HTMLFormElement} form */
const fieldsOf = (form) => [...new FormData(form)].map(([name, value]) => [name, String(value)]);

/** @param {HTMLFormElement} form */
function filter(form) {
  const query = new URLSearchParams(fieldsOf(form).filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refreshIn(TYPING_PAUSE_MS);
}

/**
 * Only that field, so that another tab's changes stay. The request outlives a reload.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
function save(form, name) {
  const fields = fieldsOf(form).filter(([own]) => own === name || own === "edition");
  savedAt = Math.max(savedAt + 1, Date.now());
  const body = new URLSearchParams([...fields, ["at", String(savedAt)]]);
  const sent = fetch("/configure/draft", { method: "POST", body, keepalive: true }).then((answer) => answer.text());
  saving = Promise.allSettled([saving, sent.then(tell)]);
  refreshIn(TYPING_PAUSE_MS);
}

/** @param {Event} event */
function onEdit({ type, target }) {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement) || !target.form) return;
  if (target.form.matches(".draft")) save(target.form, target.name);
  else if (target.form.matches("#filters") && (type === "input") === (target.type === "search")) filter(target.form);
}

document.addEventListener("input", onEdit);
document.addEventListener("change", onEdit);
document.addEventListener("visibilitychange", () => refreshIn(0));
document.addEventListener("submit", (event) => {
  const isPlainEnter = event.submitter?.matches(".unseen");
  if (isPlainEnter) event.preventDefault();
  if (isPlainEnter && event.target instanceof HTMLFormElement && event.target.matches("#filters")) filter(event.target);
});
document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement && target.matches("#copy"))) return;
  const yaml = document.getElementById("yaml");
  if (yaml) getSelection()?.selectAllChildren(yaml);
  await navigator.clipboard.writeText(yaml?.textContent ?? "").catch(() => null);
});

// The cookie has the token by now, and a bookmark should not.
const address = new URL(location.href);
const start = document.getElementById(address.searchParams.get("focus") ?? "");
(start?.querySelector("input") ?? start)?.focus();
for (const name of ["token", "focus", "problem"]) address.searchParams.delete(name);
history.replaceState(null, "", address);
refreshIn(SHORTEST_PAUSE_MS);
