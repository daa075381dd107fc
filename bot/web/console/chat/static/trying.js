import { call, csrf, toast } from "/console/static/console.js";
import { Chat, randomId } from "/static/chat.js";

const setup = document.querySelector("#setup");
const { bot, phone, version, file } = setup.elements;
const chat = new Chat(document.querySelector("#chat"), { title: bot.value, headers: csrf });

function restart() {
  const { serves } = bot.selectedOptions[0].dataset;
  for (const part of setup.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== serves;
  if (serves === "staff") phone.value = "";
  if (!setup.reportValidity()) return;
  const query = new URLSearchParams({ phone: phone.value, version: version.value });
  chat.open(`/chat/talks/${encodeURIComponent(bot.value)}/${randomId()}?${query}`, bot.value);
}

async function attach() {
  const form = new FormData();
  form.append("file", file.files[0]);
  file.value = "";
  await call(chat.url, form).catch((error) => toast(error.message));
  chat.refresh();
}

setup.addEventListener("change", (event) => (event.target === file ? attach() : restart()));
setup.addEventListener("submit", (event) => {
  event.preventDefault();
  restart();
  chat.input.focus();
});
restart();
