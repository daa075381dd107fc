// Names a tool's columns, and keeps a report up to date.
import { call, t } from "/console/static/console.js";
import { send } from "/console/static/session.js";

const upload = document.querySelector("#upload");
if (upload) {
  const showColumns = () => (upload.querySelector("#columns").textContent = upload.tool.selectedOptions[0].dataset.columns);
  upload.tool.addEventListener("change", showColumns);
  showColumns();
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  event.preventDefault();
  if ((await send(form, submitter)) && form === upload) submitter.textContent = t("js_checking");
});

document.querySelector("[name=at]")?.addEventListener("input", ({ target }) => {
  document.querySelector("#send").textContent = t(target.value ? "js_schedule" : "js_send");
});

// Only the parts that changed are replaced, so that a button stays under the finger that presses it.
async function follow(live, shown) {
  await new Promise((resume) => setTimeout(resume, 1000 * live.dataset.seconds));
  const page = document.hidden ? null : await call(location.href).catch(() => null);
  const fresh = page && new DOMParser().parseFromString(page, "text/html").querySelector("#live");
  if (!fresh) return follow(live, shown);
  const parts = [...fresh.children];
  const marks = parts.map((part) => part.outerHTML.replace(/name="csrf_token" value=".*?"/g, ""));
  parts.forEach((part, place) => {
    if (marks[place] === shown[place]) return;
    const { scrollLeft } = live.children[place];
    live.children[place].replaceWith(part);
    part.scrollLeft = scrollLeft;
  });
  live.dataset.seconds = fresh.dataset.seconds;
  follow(live, marks);
}

const live = document.querySelector("#live");
if (live) follow(live, []);
