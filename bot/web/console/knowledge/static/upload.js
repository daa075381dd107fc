// Uploads a few files at a time, so that progress shows and one bad file stops no other.
import { call, t } from "/console/static/console.js";

const BATCH_FILES = 10;
const BATCH_BYTES = 2_000_000;
const LITTER = /(^|\/)(\.|~\$|__MACOSX|Thumbs\.db)/;
const box = document.querySelector("#upload");
const nameOf = (file) => file.webkitRelativePath || file.name;

function* batches(files) {
  let batch = [];
  for (const file of files) {
    const bytes = batch.reduce((sum, one) => sum + one.size, file.size);
    if (batch.length && (batch.length === BATCH_FILES || bytes > BATCH_BYTES)) yield batch.splice(0);
    batch.push(file);
  }
  if (batch.length) yield batch;
}

async function send(batch) {
  const refuse = (refused) => batch.map((file) => ({ name: nameOf(file), refused }));
  if (batch[0].size > Number(box.dataset.maxBytes)) return refuse(t("js_too_large"));
  const form = new FormData();
  for (const file of batch) form.append("file", file, nameOf(file));
  return call(box.dataset.url, form).catch((error) => refuse(error.message));
}

async function upload(files) {
  const [progress, status, refusals] = ["progress", "output", "ul"].map((tag) => box.querySelector(tag));
  Object.assign(progress, { max: files.length, value: 0, hidden: false });
  status.hidden = false;
  refusals.replaceChildren();
  for (const batch of batches(files)) {
    status.value = t("js_progress", { done: progress.value, total: files.length });
    for (const { name, refused } of await send(batch)) {
      if (refused) refusals.append(Object.assign(document.createElement("li"), { textContent: `${name} ${refused}` }));
    }
    refusals.hidden = !refusals.children.length;
    progress.value += batch.length;
  }
  const page = new DOMParser().parseFromString(await call(location.href).catch(() => ""), "text/html");
  document.querySelector("#documents").replaceWith(page.querySelector("#documents") ?? document.querySelector("#documents"));
  const refused = refusals.children.length;
  status.value = t("js_finished", { kept: files.length - refused, refused });
  progress.hidden = true;
}

box?.addEventListener("change", async ({ target }) => {
  const inputs = box.querySelectorAll("input");
  for (const input of inputs) input.disabled = true;
  await upload([...target.files].filter((file) => !LITTER.test(nameOf(file))));
  for (const input of inputs) Object.assign(input, { disabled: false, value: "" });
});
