import { Chat, randomId } from "/static/chat.js";

const SMS_SECONDS = 120;
const customer = document.querySelector("#customer");
const sms = document.querySelector("#sms");

function onView(view) {
  document.querySelector("#inbox").classList.toggle("calls", view.status === "waiting");
  const last = view.sms.at(-1);
  sms.hidden = !last || Date.now() / 1000 - last.at > SMS_SECONDS;
  if (last && sms.lastElementChild.textContent !== last.text) sms.lastElementChild.textContent = last.text;
}

const chat = new Chat(document.querySelector("#chat"), { title: "Fibra Nube", onView });
const restart = () => chat.open(`/demo/chats/${customer.value}/${randomId()}`);

customer.addEventListener("change", restart);
document.querySelector("#restart").addEventListener("click", restart);
for (const phrase of document.querySelectorAll(".phrases button")) {
  phrase.addEventListener("click", () => chat.say(phrase.textContent));
}
document.querySelector("#failing").addEventListener("change", (event) =>
  fetch("/demo/failing", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(event.target.checked),
  }));
restart();
