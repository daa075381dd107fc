// The tool's form: what it amounts to as one types, and the test panel.
import { call, t, toast } from "/console/static/console.js";
import { element } from "/static/chat.js";
import { keepSession } from "/console/static/session.js";
import { addRow, unfoldMistakes } from "./studio.js";
import { button, expression, pathOf, tree } from "./tree.js";

const TYPING_MS = 300;
const POLL_MS = 150;
const PATIENCE_MS = 10000;
const [form, test, run, insight, values] = ["entry-form", "test", "run", "insight", "values"].map((id) => document.getElementById(id));
const [path, direct] = ["response_path", "direct"].map((key) => document.getElementById(`entry.${key}`));
const bubbles = form.querySelector("[data-rows='entry.reply']");
const BUBBLE_TEXT = ":scope > .row-card > .fields > .field > textarea";
const REPLY_INPUT = ":is([data-rows='entry.reply'], [data-rows='entry.next']) .form-control";
const hasReply = () => [...bubbles.querySelectorAll(BUBBLE_TEXT)].some((input) => input.value.trim());
let replyInput;
const address = (action) => `${location.pathname}/${action}${location.search}`;
const phone = document.getElementById("phone");
const requestInputs = ["url", "headers", "body", "form"].flatMap((key) => document.getElementById(`entry.request.${key}`) ?? []);
let [requestInput] = requestInputs;
let timer;
let asked = 0;

function showMistakes(issues, within) {
  for (const box of within.querySelectorAll("[data-issues]")) {
    const messages = issues[box.dataset.issues] ?? [];
    box.replaceChildren(...messages.map((message) => element("div", "", message)));
    document.getElementById(box.dataset.issues)?.setAttribute("aria-invalid", messages.length > 0);
  }
}

function showValues(parameters) {
  if (values.dataset.shown === JSON.stringify(parameters)) return;
  values.dataset.shown = JSON.stringify(parameters);
  values.replaceChildren(...parameters.map(({ name, required, sensitive, type, hint }) => {
    const id = `value.${name}`;
    // The same input again keeps what was typed or picked.
    const input = Object.assign(document.getElementById(id) ?? element("input", "form-control"), { id, name: id, placeholder: hint, autocomplete: "off" });
    input.type = type === "file" ? "file" : sensitive ? "password" : "text";
    const label = Object.assign(element("label", "form-label", name, required ? " *" : ""), { htmlFor: id });
    const issues = element("div", "issues");
    issues.dataset.issues = id;
    return element("div", "field", label, input, issues);
  }));
}

async function explain(withMistakes) {
  const mine = ++asked;
  const found = await call(address("insight"), new FormData(form)).catch(() => null);
  if (!found || mine !== asked) return;
  if (withMistakes) showMistakes(found.issues, form);
  if (found.html) insight.innerHTML = found.html;
  if (found.parameters) showValues(found.parameters);
  if (found.cautions) document.getElementById("cautions")?.replaceChildren(...found.cautions.map(cautionView));
  if (found.keys) showKeys(found.keys);
}

// An unticked box sends nothing, so "off" follows each in the form.
function showKeys(found) {
  const [keys, shown] = [document.getElementById("keys"), JSON.stringify(found.map(({ name, label }) => name + label))];
  if (!keys || keys.dataset.shown === shown) return;
  keys.dataset.shown = shown;
  keys.replaceChildren(...found.map(({ name, label, on }) => element("label", "form-check form-switch",
    Object.assign(element("input", "form-check-input"), { type: "checkbox", role: "switch", name, checked: on }),
    Object.assign(element("input"), { type: "hidden", name, value: "off" }), label)));
}

function rewriteRequest(change) {
  for (const input of requestInputs) if (change(input.value) !== input.value) write(input, change(input.value));
}

async function usePhone(sample) {
  const typed = new FormData(form);
  typed.set("sample", sample);
  for (const [id, text] of Object.entries(await call(address("with-phone"), typed))) write(document.getElementById(id), text);
}

function cautionView({ message, sample, offer }) {
  const view = element("div", "alert alert-warning py-2 mb-2", message);
  if (offer) view.append(" ", button("btn btn-sm btn-outline-primary", t("js_use", { offer }), () => usePhone(sample)));
  return view;
}

function write(input, text) {
  input.value = text;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

function insert(input, text) {
  const [from, to] = "visited" in input.dataset ? [input.selectionStart, input.selectionEnd] : [input.value.length];
  input.setRangeText(text, from, to ?? from, "end");
  write(input, input.value);
  input.focus();
}

// A value goes where the cursor last was: in a bubble, a button or a rule. Conditions take it bare.
function insertInReply(name) {
  const input = replyInput?.isConnected ? replyInput : bubbles.querySelector(BUBBLE_TEXT) ?? addRow(bubbles);
  const list = document.getElementById(input.id.replace(/^(entry\.reply\.\d+).*/, "$1.each"));
  const each = list !== input && list.value.trim();
  // In a bubble that repeats, a value of the list's stands for each item's.
  const within = each && [each, `result.${each}`].find((one) => name.startsWith(`${one}[`));
  const own = within ? name.slice(within.length).replace(/^\[\d+\]/, "item") : name;
  insert(input, /\.(when|each)$/.test(input.id) ? own : `{{${own}}}`);
}

// A prerequisite's value may also go in the request.
function insertions({ root, picks }, keys) {
  if (picks && typeof keys[0] === "number") keys = keys.slice(1);
  const text = `{{${expression(root, keys)}}}`;
  const inRequest = root !== "result" && requestInput ? [[t("js_insert_request"), () => insert(requestInput, text)]] : [];
  return [[t("js_insert"), () => insertInReply(expression(root, keys))], ...inRequest];
}

function responseActions(step, keys, isLeaf) {
  const isOwn = step.root === "result";
  const resultPath = isOwn ? path.value.trim() : step.path;
  const depth = [...Array(keys.length + 1).keys()].find((n) => pathOf(keys.slice(0, n)) === resultPath);
  const actions = isLeaf && step.root && depth !== undefined ? insertions(step, keys.slice(depth)) : [];
  if (isLeaf && !isOwn && depth === undefined) toast(t("js_outside_result", { tool: step.tool }), "warning");
  return isOwn ? [...actions, [t("js_set_path"), () => write(path, pathOf(keys))]] : actions;
}

function labelled(label, node, actionsFor) {
  return [element("div", "eyebrow", label), element("div", "tree", tree(node, actionsFor))];
}

function stepView(step) {
  const summary = element("small", "", ` ${step.attempts.join(", ") || "—"} · ${step.ms} ms`);
  const view = element("section", "", element("h3", "", step.tool, summary));
  if (step.error) view.append(element("div", "issues", step.error));
  if (!step.request) return view;
  view.append(element("pre", "code-box", step.request));
  const resultActions = (keys, isLeaf) => (isLeaf && step.root ? insertions(step, keys) : []);
  const isWhole = JSON.stringify(step.result) === JSON.stringify(step.response);
  view.append(...labelled(t("js_response"), step.response, responseActions.bind(null, step)));
  if (!isWhole && !step.error) view.append(...labelled(t("js_result"), step.result, resultActions));
  return view;
}

function bubbleView(text, buttons = []) {
  const views = buttons.map(([title, does]) => element("div", "tap", element("strong", "", title), element("small", "", `→ ${does}`)));
  return element("div", "bubble verbatim", text, ...views);
}

function showRun(url, found) {
  const goOn = (name, value) => () => {
    const body = new FormData();
    body.set(name, value);
    follow(call(url, body).then(() => url));
  };
  run.replaceChildren(...(found.bubbles ?? []).map((text, index) => bubbleView(text, found.buttons?.[index])));
  if (found.afterwards) run.append(element("div", "alert alert-info verbatim", found.afterwards));
  if (found.note) {
    const note = element("div", `alert alert-${found.bubbles && found.result ? "info" : "warning"}`, found.note);
    for (const [name, value] of found.values ?? []) note.append(element("div", "verbatim", element("strong", "", `${name}: `), value));
    const choice = (text, action) => element("div", "mt-2", button("btn btn-sm btn-primary", text, action));
    if (found.approve) note.append(choice(t("js_run_write"), goOn("approve", found.approve)));
    found.choices?.forEach((label, index) => note.append(choice(label, goOn("pick", index))));
    run.append(note);
  }
  showMistakes(found.issues, document);
  // The field that would mend it may be out of sight.
  const advice = Object.entries(found.issues).filter(([name]) => name.startsWith("entry.")).flatMap(([, some]) => some);
  const steps = found.steps.filter((step) => step.attempts.length || !step.error || !found.note?.includes(step.error));
  run.append(...advice.map((text) => element("div", "issues", text)), ...steps.map(stepView));
  if (found.result && !found.steps.some((step) => step.root === "result" && step.request)) {
    run.append(element("section", "", ...labelled(t("js_result"), found.result, (keys, isLeaf) => (isLeaf ? insertions({ root: "result" }, keys) : []))));
  }
}

async function follow(starting) {
  const [start, began] = [test.querySelector("button"), Date.now()];
  start.disabled = true;
  run.replaceChildren(element("p", "form-text", t("js_running")));
  try {
    const url = await starting;
    showMistakes({}, document);
    let found;
    while ((found = await call(url)).busy) {
      if (Date.now() - began > PATIENCE_MS) run.firstChild.textContent = t("js_still_running");
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
    showRun(url, found);
  } catch (error) {
    showMistakes(error.data?.issues ?? {}, document);
    unfoldMistakes();
    document.querySelector(".issues > *")?.scrollIntoView({ block: "center" });
    run.replaceChildren(element("div", "alert alert-danger", error.message));
  }
  start.disabled = false;
}

test.addEventListener("submit", (event) => {
  event.preventDefault();
  follow(keepSession().then(async () => {
    const body = new FormData(form);
    for (const [name, value] of new FormData(test)) body.set(name, value);
    return (await call(address("test"), body)).url;
  }));
});
form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(() => explain(true), TYPING_MS);
});
// A first reply is sent as it is, however it gets there, until the box is set by hand.
let followsReply = bubbles && !hasReply() && !direct.checked;
direct?.addEventListener("change", () => (followsReply = false));
bubbles?.addEventListener("input", () => followsReply && (direct.checked = hasReply()));
form.addEventListener("focusin", ({ target }) => {
  target.dataset.visited = "";
  if (requestInputs.includes(target)) requestInput = target;
  if (target.matches(REPLY_INPUT)) replyInput = target;
});
phone.value = sessionStorage.getItem("test phone") ?? "";
phone.addEventListener("input", () => sessionStorage.setItem("test phone", phone.value));
insight.addEventListener("click", ({ target }) => {
  const misnamed = target.closest("[data-rename]")?.dataset.rename;
  if (misnamed) rewriteRequest((text) => text.replace(new RegExp(`(\\{\\{\\s*)${misnamed}(?!\\w)`, "g"), "$1phone"));
  const name = target.closest("[data-parameter]")?.dataset.parameter;
  if (!name) return;
  const input = addRow(form.querySelector("[data-rows='entry.parameters']"), name);
  document.getElementById(`${input.id}.required`).checked = true;
});
explain(false);
