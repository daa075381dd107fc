import { csrf } from "/console/static/console.js";
import { Chat, randomId } from "/static/chat.js";

const setup = document.querySelector("#setup");
const { bot, phone, version } = setup.elements;
const chat = new Chat(document.querySelector("#chat"), { title: bot.value, headers: csrf });

function restart() {
  if (!setup.reportValidity()) return;
  const query = new URLSearchParams({ phone: phone.value, version: version.value });
  chat.open(`/chat/talks/${encodeURIComponent(bot.value)}/${randomId()}?${query}`, bot.value);
}

setup.addEventListener("change", restart);
setup.addEventListener("submit", (event) => {
  event.preventDefault();
  restart();
  chat.input.focus();
});
restart();
