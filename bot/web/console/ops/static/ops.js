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

async function refresh(live) {
  const inUse = live.querySelector(":focus-visible, :active") || !getSelection().isCollapsed;
  if (document.hidden || inUse) return;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(REFRESH_MS) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    live.replaceChildren(...page.querySelector("#live").childNodes);
  } catch {
    // A page that has gone stale must not go on saying that all is well.
    const headline = live.querySelector(".headline");
    headline.className = "alert alert-danger headline";
    headline.textContent = t("js_stale");
  }
}

const live = document.querySelector("#live");
if (live) setInterval(refresh, REFRESH_MS, live);
