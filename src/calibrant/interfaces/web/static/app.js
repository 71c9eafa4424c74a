// What every page does: forms, live regions, local times and copying.

import { send } from "./requests.js";

const REFRESH_MS = 2000;
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    time.textContent = TIME.format(new Date(time.dateTime));
  }
}

async function pageIn(response) {
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  showLocalTimes(page);
  return page;
}

function showRefusal(form, refusal) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad refusal text" });
  notice.role = "alert";
  refusal.message.split("`").forEach((piece, number) => {
    const code = Object.assign(document.createElement("code"), { textContent: piece });
    notice.append(number % 2 ? code : piece);
  });
  // A lone button has no room for a message.
  (form.matches(".action, .account") ? document.querySelector("main") : form).prepend(notice);
  const name = refusal.field?.replace(/[A-Z]+/g, (letters) => `_${letters.toLowerCase()}`);
  const field = name && form.querySelector(`[name="${CSS.escape(name)}"]`);
  field?.setAttribute("aria-invalid", "true");
  field?.focus();
  notice.scrollIntoView({ block: "nearest" });
}

async function submit(form, button) {
  const question = button?.dataset.confirm ?? form.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return;
  document.querySelectorAll(".refusal").forEach((old) => old.remove());
  form.querySelectorAll("[aria-invalid]").forEach((field) => field.removeAttribute("aria-invalid"));
  form.ariaBusy = "true";
  try {
    const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
    const response = await send(address, new FormData(form, button));
    if (!response.headers.get("Content-Type").startsWith("text/html")) {
      return goTo((await response.json()).location);
    }
    const main = (await pageIn(response)).querySelector("main");
    document.querySelector("main").replaceWith(main);
    main.focus();
  } catch (refusal) {
    showRefusal(form, refusal);
  }
  form.ariaBusy = null;
}

function goTo(address) {
  const target = new URL(address, location);
  const isHere = target.pathname === location.pathname && target.search === location.search;
  location.assign(target);
  if (isHere && target.hash) location.reload();
}

function isInUse(region) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && region.contains(selection.anchorNode);
  return isSelected || region.querySelector(":is(input, select, textarea):focus, form[aria-busy]");
}

/** Each named by its place under the nearest id, which holds while others come and go. */
function foldsIn(region) {
  const folds = new Map();
  for (const fold of region.querySelectorAll("details")) {
    const scope = fold.closest("[id]");
    folds.set(`${scope.id} ${[...scope.querySelectorAll("details")].indexOf(fold)}`, fold);
  }
  return folds;
}

function replaceRegion(region, fresh) {
  const FOCUSABLE = "a, button, summary, [tabindex]";
  const focused = [...region.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
  const folds = foldsIn(region);
  for (const [name, fold] of foldsIn(fresh)) fold.open = folds.get(name)?.open ?? fold.open;
  region.replaceWith(fresh);
  fresh.querySelectorAll(FOCUSABLE)[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  if (!document.hidden && document.querySelector("[data-live]")) {
    const page = await send(location.href).then(pageIn).catch(() => null);
    for (const region of document.querySelectorAll("[data-live]")) {
      const fresh = page?.getElementById(region.id);
      region.classList.toggle("stale", !fresh);
      if (fresh && !isInUse(region)) replaceRegion(region, fresh);
    }
  }
  setTimeout(refresh, REFRESH_MS);
}

document.addEventListener("submit", (event) => {
  const method = event.submitter?.getAttribute("formmethod") ?? event.target.getAttribute("method");
  if (event.defaultPrevented || method !== "post") return;
  event.preventDefault();
  submit(event.target, event.submitter);
});

document.addEventListener("change", ({ target }) => {
  if (target.form?.matches(".filters")) target.form.requestSubmit();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const field = target.previousElementSibling;
  field.select();
  // Over plain HTTP there is no clipboard, but the text is selected.
  const isCopied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false);
  target.textContent = isCopied ? "Copied" : "Press Ctrl-C";
});

showLocalTimes(document);
// On a phone the menu and the tabs are strips, which may be wider than the screen.
for (const current of document.querySelectorAll(":is(.sidebar, .tabs) [aria-current]")) {
  current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 3;
}
setTimeout(refresh, REFRESH_MS);
