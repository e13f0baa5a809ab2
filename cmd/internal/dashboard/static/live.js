// @ts-check
// Keeps the page fresh, and adds shortcuts. Everything works without it.

const REFRESH_MS = 3000;

// The token, and what is meant for one visit, leave the address bar and the history.
const address = new URL(location.href);
for (const name of ["token", "note", "lang", "theme"]) address.searchParams.delete(name);
history.replaceState(null, "", address);

/** The markup that each part had when it was served, before a person opened or typed anything. */
const served = new Map(["header", "main"].map((id) => [id, document.getElementById(id)?.innerHTML]));

/** @returns {boolean} whether replacing the page would lose something that a person is doing */
function inUse() {
  const typed = [...document.querySelectorAll("input")].some((field) => (field.type === "checkbox" ? field.checked !== field.defaultChecked : field.value !== field.defaultValue));
  const chosen = [...document.querySelectorAll("select")].some((list) => list.selectedIndex !== Math.max(0, [...list.options].findIndex((one) => one.defaultSelected)));
  return typed || chosen || document.querySelector("input:focus, select:focus, :popover-open, [aria-busy]") !== null || getSelection()?.type === "Range";
}

/**
 * @param {HTMLElement} part
 * @param {HTMLElement} next
 */
function replace(part, next) {
  /** @type {(root: HTMLElement) => HTMLElement[]} */
  const controls = (root) => [...root.querySelectorAll("a, button, summary")].filter((one) => one instanceof HTMLElement);
  /** @type {(control: HTMLElement) => string} */
  const identity = (control) => (control.closest("form") ?? control).outerHTML + control.outerHTML;
  const focused = controls(part).find((control) => control === document.activeElement);
  for (const details of part.querySelectorAll("details")) {
    next.querySelector(`#${CSS.escape(details.id)}`)?.toggleAttribute("open", details.open);
  }
  part.replaceWith(next);
  if (focused) controls(next).find((control) => identity(control) === identity(focused))?.focus({ preventScroll: true });
}

/** @returns {Promise<void>} */
async function refresh() {
  if (document.hidden) return;
  const reply = await fetch(location.href).catch(() => null);
  document.getElementById("offline")?.toggleAttribute("hidden", reply !== null);
  if (!reply) return;
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  // What is about to be decided must not change, or move, under the pointer.
  if (inUse() || document.querySelector("main button:hover")) return;
  for (const [id, markup] of served) {
    const [part, next] = [document.getElementById(id), page.getElementById(id)];
    if (part && next && next.innerHTML !== markup) {
      served.set(id, next.innerHTML);
      replace(part, next);
    }
  }
}

/** @returns {void} */
function keepFresh() {
  setTimeout(() => refresh().finally(keepFresh), REFRESH_MS);
}
keepFresh();

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (search && event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    search.focus();
  }
});

// A list changes its value at each arrow key, so those who use the keyboard submit it themselves.
let byPointer = false;
document.addEventListener("pointerdown", () => (byPointer = true));
document.addEventListener("keydown", () => (byPointer = false));
document.addEventListener("change", ({ target }) => {
  if (byPointer && target instanceof Element && target.matches(".filters select, .filters [type=checkbox]")) target.closest("form")?.requestSubmit();
});

document.addEventListener("submit", (event) => {
  if (document.querySelector("[aria-busy]")) event.preventDefault();
  else event.submitter?.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => document.querySelector("[aria-busy]")?.removeAttribute("aria-busy"));
