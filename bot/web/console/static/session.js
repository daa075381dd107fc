// Sends an admin's forms so that an expired login loses nothing of them.
import { call, csrf, t } from "/console/static/console.js";

const RESEND_MS = 5000;

// Throws, with a way to log in again, while the login has expired. The page keeps all that it holds.
export async function keepSession() {
  document.querySelector("#session")?.remove();
  try {
    const { csrf: token } = await call("/studio/session");
    csrf["X-CSRFToken"] = token;
    for (const input of document.querySelectorAll("[name=csrf_token]")) input.value = token;
  } catch (error) {
    const box = Object.assign(document.createElement("div"), { id: "session", className: "alert alert-danger", role: "alert" });
    const link = Object.assign(document.createElement("a"), { href: "/login", target: "_blank", textContent: t("js_log_in") });
    box.append(...(error.status === 401 ? [t("js_logged_out"), " ", link] : [error.message]));
    document.querySelector("main").prepend(box);
    box.scrollIntoView({ block: "center" });
    throw error;
  }
}

let isSending = false;
addEventListener("pageshow", () => (isSending = false));

// Sends a form once, however often it is clicked, and only when the server will take it.
// Gives true if it left.
export async function send(form, button) {
  if (isSending) return;
  isSending = true;
  try {
    await keepSession();
  } catch {
    isSending = false;
    return;
  }
  if (button?.name) form.append(Object.assign(document.createElement("input"), { type: "hidden", name: button.name, value: button.value, className: "pressed" }));
  const action = form.getAttribute("action") ?? "";
  form.setAttribute("action", button?.getAttribute("formaction") ?? action);
  if ("guarded" in form.dataset) form.dataset.guarded = "";
  form.submit();
  // The page stays if the person cancels leaving it.
  form.setAttribute("action", action);
  form.querySelector(".pressed")?.remove();
  setTimeout(() => (isSending = false), RESEND_MS);
  return true;
}
