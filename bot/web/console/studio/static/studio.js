// What the studio's pages share: filters, rows of a form, totals, and not losing what was typed.
import { call } from "/console/static/console.js";
import { keepSession, send } from "/console/static/session.js";

const OAUTH = ["client_id", "client_secret", "client_auth", "token_url", "scopes", "params"];
const AUTH_FIELDS = {
  api_key: ["key", "header", "query"],
  basic: ["username", "password"],
  client_credentials: OAUTH,
  authorization_code: [...OAUTH, "authorize_url", "per_person"],
};
const BOUNDED = ["integer", "number", "date", "time"];
const TYPE_FIELDS = { min: BOUNDED, max: BOUNDED, accept: ["file"], max_mb: ["file"] };
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const guarded = document.querySelector("[data-guarded]");
const changed = (node) => node.dispatchEvent(new Event("input", { bubbles: true }));

export function addRow(rows, name = "") {
  const template = rows.querySelector(":scope > template");
  const numbers = all(":scope > .row-card > input", rows).map((input) => Number(input.value));
  // Far past the stored rows' numbers, so that a new row never stands for a removed one.
  const number = Math.max(100000, ...numbers) + 1;
  // Only this level is numbered: the rows within the new one keep their own blanks.
  const prefix = `${rows.dataset.rows}.`;
  template.insertAdjacentHTML("beforebegin", template.innerHTML.replaceAll(`${prefix}__new__`, prefix + number));
  template.previousElementSibling.querySelector("input").value = number;
  const first = template.previousElementSibling.querySelector(".form-control");
  first.value = name;
  changed(first);
  return first;
}

export function unfoldMistakes() {
  for (const fold of all("details:has(.issues > *)")) fold.open = true;
}

function showAuthFields() {
  const own = AUTH_FIELDS[document.getElementById("entry.auth.type")?.value];
  for (const key of own ? Object.values(AUTH_FIELDS).flat() : []) {
    const field = document.getElementById(`entry.auth.${key}`).closest(".field");
    field.hidden = !own.includes(key) && !field.querySelector(".issues > *");
    if (field.hidden) field.querySelector(":checked[type=checkbox]")?.click();
  }
}

// A parameter shows the fields of its type, and any other that holds something.
function showTypeFields() {
  for (const select of all("[id^='entry.parameters.'][id$='.type']")) {
    for (const [key, types] of Object.entries(TYPE_FIELDS)) {
      const field = document.getElementById(select.id.replace(/type$/, key))?.closest(".field");
      const isFilled = field && all(".form-control, :checked", field).some((input) => input.value);
      if (field) field.hidden = !types.includes(select.value) && !isFilled;
    }
  }
}

function showTotal() {
  const total = document.querySelector("#total");
  const costs = all("[data-tokens]:checked").map((box) => Number(box.dataset.tokens));
  if (total) total.textContent = `≈ ${costs.reduce((sum, cost) => sum + cost, Number(total.dataset.fixed))}`;
}

document.addEventListener("click", ({ target }) => {
  const rows = target.closest("[data-rows]");
  if (target.closest("[data-add]")) addRow(rows).focus();
  if (target.closest("[data-up]")) {
    const row = target.closest(".row-card");
    row.after(row.previousElementSibling);
    changed(rows);
  }
  if (target.closest("[data-remove]")) {
    target.closest(".row-card").remove();
    changed(rows);
  }
});

document.addEventListener("input", ({ target }) => {
  const { filter, all: list } = target.dataset;
  if (filter) {
    for (const row of document.getElementById(filter)?.children ?? []) {
      row.hidden = !row.textContent.toLowerCase().includes(target.value.trim().toLowerCase());
    }
  } else if (list) {
    for (const box of all(`#${list} > :not([hidden]) input`)) box.checked = target.checked;
  } else if (guarded?.contains(target)) {
    guarded.dataset.guarded = "changed";
    showTotal();
    showAuthFields();
    showTypeFields();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.dataset.filter) event.preventDefault();
});

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (!("lesson" in form.dataset)) return send(form, event.submitter);
  try {
    await keepSession();
    const { note } = await call(event.submitter?.getAttribute("formaction") ?? form.action, new FormData(form));
    form.querySelector(".form-text").textContent = `✓ ${note}`;
    form.querySelector(".issues").replaceChildren();
    for (const control of form.elements) control.disabled = true;
  } catch (error) {
    form.querySelector(".issues").textContent = error.message;
  }
});

addEventListener("beforeunload", (event) => guarded?.dataset.guarded && event.preventDefault());
showTotal();
showAuthFields();
showTypeFields();
unfoldMistakes();
const tab = document.querySelector(".tabs [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
document.querySelector("[aria-invalid=true]")?.focus();
document.querySelector("#connection [role=alert]")?.scrollIntoView({ block: "center" });
