import { t } from "/console/static/console.js";

const REFRESH_MS = 5000;

document.querySelector("#choose-all")?.addEventListener("change", ({ target }) => {
  for (const box of document.querySelectorAll("input[form=many]")) box.checked = target.checked;
});

// A bar's tooltip gets its time, in the reader's zone, when it is first pointed at.
document.addEventListener("pointerover", ({ target }) => {
  const bar = target.closest("g[data-at]");
  if (!bar) return;
  const style = { dateStyle: "short", timeStyle: "short" };
  const time = new Date(1000 * bar.dataset.at).toLocaleString(document.documentElement.lang, style);
  bar.querySelector("title").prepend(`${time}: `);
  delete bar.dataset.at;
});

async function refresh() {
  if (document.hidden) return;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const inUse = document.querySelector("#live :focus-visible, #live :active") || !getSelection().isCollapsed;
    const part = inUse ? ".headline" : "#live";
    const { className, childNodes } = page.querySelector(part);
    Object.assign(document.querySelector(part), { className }).replaceChildren(...childNodes);
  } catch {
    // A page that has gone stale must not go on saying that all is well.
    const headline = document.querySelector(".headline");
    headline.className = "alert alert-danger headline";
    headline.textContent = t("js_stale");
  }
}

if (document.querySelector("#live")) setInterval(refresh, REFRESH_MS);
