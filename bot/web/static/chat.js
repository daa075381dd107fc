// A chat. Everything that a customer or an API wrote goes in as text, never as HTML.

const WORDS = {
  es: {
    placeholder: "Escribe un mensaje", send: "Enviar", attach: "Enviar un archivo", close: "Cerrar el chat",
    locate: "Enviar una ubicación",
    online: "en línea", typing: "escribiendo…", offline: "sin conexión", person: "Asesor", you: "Tú",
    waiting: "Tu conversación está en espera de una persona.", agent: "Te atiende una persona.",
    unsent: "No se pudo enviar. Inténtalo de nuevo.", no_file: "No se pudo abrir el archivo.",
    too_fast: "Son muchos mensajes seguidos. Espera un minuto y vuelve a enviarlo.",
    too_many_chats: "Hay demasiados chats desde tu red. Inténtalo más tarde.",
    too_many_files: "Ya no puedes enviar más archivos hoy.", file_size: "El archivo está vacío o pesa más de # MB.",
    signed_out: "Tu sesión terminó. Recarga la página para volver a tu conversación.",
  },
  pt: {
    placeholder: "Escreva uma mensagem", send: "Enviar", attach: "Enviar um arquivo", close: "Fechar o chat",
    locate: "Enviar uma localização",
    online: "online", typing: "digitando…", offline: "sem conexão", person: "Atendente", you: "Você",
    waiting: "Sua conversa está à espera de uma pessoa.", agent: "Uma pessoa está atendendo você.",
    unsent: "Não foi possível enviar. Tente de novo.", no_file: "Não foi possível abrir o arquivo.",
    too_fast: "São muitas mensagens seguidas. Espere um minuto e envie de novo.",
    too_many_chats: "Há chats demais na sua rede. Tente mais tarde.",
    too_many_files: "Você não pode enviar mais arquivos hoje.", file_size: "O arquivo está vazio ou tem mais de # MB.",
    signed_out: "Sua sessão terminou. Recarregue a página para voltar à sua conversa.",
  },
  en: {
    placeholder: "Type a message", send: "Send", attach: "Send a file", close: "Close the chat",
    locate: "Send a location",
    online: "online", typing: "typing…", offline: "offline", person: "Agent", you: "You",
    waiting: "Your conversation is waiting for a person.", agent: "A person is helping you.",
    unsent: "It could not be sent. Try again.", no_file: "The file could not be opened.",
    too_fast: "That is a lot of messages at once. Wait a minute and send it again.",
    too_many_chats: "There are too many chats from your network. Try later.",
    too_many_files: "You cannot send more files today.", file_size: "The file is empty or larger than # MB.",
    signed_out: "Your session has ended. Reload the page to return to your conversation.",
  },
};
const [BUSY_MS, IDLE_MS, HIDDEN_MS] = [120, 1500, 10000];
const [TEXT_TIMEOUT_MS, FILE_TIMEOUT_MS] = [35000, 300000];

export const inLanguage = (words) => words[document.documentElement.lang.slice(0, 2)] ?? words.en;

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function randomId() {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(16)).join("-");
}

// WhatsApp shows *this* in bold.
export function formatted(text) {
  return text
    .split(/(?<![\p{L}\p{N}])\*(\S(?:[^*\n]*\S)?)\*(?![\p{L}\p{N}])/u)
    .map((part, index) => (index % 2 ? element("strong", "", part) : part));
}

// A link is kept whole, whatever marks it holds. One in bold loses its marks.
function linked(text) {
  return text
    .split(/\*(https?:\/\/[^\s*]+)\*|(https?:\/\/[^\s<>"]*[^\s<>".,;:!?)*»])/)
    .flatMap((part, index) => (!part ? [] : index % 3 ? link(part, part) : formatted(part)));
}

const link = (text, href) => Object.assign(element("a", "", text), { href, target: "_blank", rel: "noreferrer" });

export class Chat {
  // `headers` gives those of each request, and `onView` gets each answer of the server's.
  // With `maxFileBytes`, files can be sent, and with `place`, that location. `traceCard` draws a reply's trace.
  constructor(root, options) {
    const { title, maxFileBytes, place } = options;
    const words = inLanguage(WORDS);
    Object.assign(this, { words, headers: () => ({}), onView() {}, shown: new Map(), asked: 0, answered: 0 }, options);
    this.presence = element("small", "", words.online);
    this.thread = Object.assign(element("div", "chat-thread"), { role: "log", tabIndex: 0, ariaLabel: title });
    this.notice = Object.assign(element("p", "chat-notice"), { role: "status" });
    this.input = Object.assign(element("input"), {
      placeholder: words.placeholder, ariaLabel: words.placeholder, autocomplete: "off", maxLength: 4096, enterKeyHint: "send",
    });
    const send = Object.assign(element("button", "", "➤"), { ariaLabel: words.send });
    const form = element("form", "chat-compose", this.input, send);
    form.onsubmit = (event) => this.submit(event);
    if (place) {
      const share = { type: "button", ariaLabel: words.locate, title: words.locate, onclick: () => this.share(place) };
      form.prepend(Object.assign(element("button", "chat-attach", element("span", "chat-pin")), share));
    }
    if (maxFileBytes) {
      const picker = Object.assign(element("input"), { type: "file", hidden: true });
      picker.onchange = () => {
        this.attach(picker.files[0]);
        picker.value = "";
      };
      const pick = { type: "button", ariaLabel: words.attach, title: words.attach, onclick: () => picker.click() };
      form.prepend(picker, Object.assign(element("button", "chat-attach", "+"), pick));
    }
    Object.assign(this, { avatar: element("span", "chat-avatar"), title: element("strong") });
    this.name(title);
    const head = element("header", "chat-head", this.avatar, element("div", "", this.title, this.presence));
    root.classList.add("chat");
    root.replaceChildren(head, this.thread, element("footer", "chat-foot", this.notice, form));
    document.addEventListener("visibilitychange", () => (document.hidden ? this.rest() : this.refresh()));
  }

  name(title) {
    [this.title.textContent, this.avatar.textContent] = [title, [...title][0].toUpperCase()];
  }

  open(url) {
    Object.assign(this, { url, unsent: null, problem: "" });
    this.clear();
    this.refresh();
  }

  clear() {
    Object.assign(this, { shown: new Map(), after: 0 });
    this.thread.replaceChildren(...(this.greeting ? [this.row({ text: this.greeting })] : []));
  }

  async submit(event) {
    event.preventDefault();
    const text = this.input.value.trim();
    if (!text || !this.url) return;
    this.input.value = "";
    if (!(await this.say(text))) this.input.value = `${text} ${this.input.value}`.trim();
  }

  say(text, button = null) {
    return this.send({ text, button });
  }

  share(place) {
    return this.send({ location: place });
  }

  send(message) {
    const headers = { "Content-Type": "application/json" };
    return this.post(JSON.stringify(message), (id) => ({ headers, body: JSON.stringify({ id, ...message }) }));
  }

  attach(file) {
    if (!file.size || file.size > this.maxFileBytes) return this.complain("file_size");
    return this.post(`${file.name} ${file.size} ${file.lastModified}`, (id) => {
      const body = new FormData();
      body.append("id", id);
      body.append("file", file);
      return { body, signal: AbortSignal.timeout(FILE_TIMEOUT_MS) };
    });
  }

  // One at a time, so that they arrive as they were written.
  post(what, request) {
    const { url } = this;
    return (this.posting = Promise.resolve(this.posting).then(async () => {
      if (url !== this.url) return false;
      // Trying again reuses the id, in case the first try did arrive.
      const id = this.unsent?.what === what ? this.unsent.id : randomId();
      this.problem = "";
      const error = await this.refresh({ method: "POST", ...request(id) });
      this.unsent = error ? { what, id } : null;
      if (error) this.complain(error);
      this.scrollDown();
      return !error;
    }));
  }

  complain(why) {
    this.notice.textContent = this.problem = (this.words[why] ?? this.words.unsent).replace("#", this.maxFileBytes / 1e6);
  }

  async fetch(query, request = {}) {
    const url = new URL(this.url, location);
    for (const name in query) url.searchParams.set(name, query[name]);
    const headers = { ...request.headers, ...(await this.headers()) };
    return fetch(url, { signal: AbortSignal.timeout(TEXT_TIMEOUT_MS), ...request, headers });
  }

  // Returns what went wrong, if anything did. Given the last view's `stamp`, the server waits for news.
  async refresh(request, stamp) {
    const { url, after } = this;
    if (!url) return "unsent";
    this.rest();
    const [turn, began, reading] = [++this.asked, Date.now(), (this.reading = new AbortController())];
    const asking = this.fetch({ after, ...(stamp && { wait: stamp }) }, request ?? { signal: reading.signal });
    const limit = setTimeout(() => reading.abort(), TEXT_TIMEOUT_MS);
    const view = await asking.then((answer) => answer.json()).catch(() => ({}));
    clearTimeout(limit);
    const error = view.messages ? null : view.error ?? "unsent";
    if (url !== this.url || (error && !request && reading !== this.reading)) return error;
    let wait = this.isHidden ? HIDDEN_MS : IDLE_MS;
    if (view.stamp && !view.busy) wait = view.stamp === stamp ? wait - (Date.now() - began) : 0;
    if (error) this.presence.textContent = view.error ? this.words.online : this.words.offline;
    else if (turn < this.answered) wait = BUSY_MS;
    else if (after && view.who !== this.who) [wait, this.after] = [0, 0];
    else this.show(view, turn);
    // It looks often while a reply is near, and less and less if that takes long.
    this.pause = view.busy ? (request || !this.pause ? BUSY_MS : Math.min(this.pause * 1.2, wait)) : 0;
    clearTimeout(this.timer);
    if (!document.hidden) this.timer = setTimeout(() => this.refresh(null, view.stamp), Math.min(this.pause || wait, wait));
    return error;
  }

  rest() {
    clearTimeout(this.timer);
    this.reading?.abort();
    this.reading = null;
  }

  show(view, turn) {
    const { thread, words } = this;
    if (view.who !== this.who) this.clear();
    Object.assign(this, { who: view.who, after: view.after, answered: turn });
    const wasAtEnd = thread.scrollHeight - thread.scrollTop - thread.clientHeight < 80;
    for (const message of view.messages) {
      const old = this.shown.get(message.id);
      if (old?.message.text === message.text) continue;
      const row = this.row(message);
      const next = [...thread.children].find((one) => one.message.id > message.id);
      if (old) old.replaceWith(row);
      else thread.insertBefore(row, next ?? null);
      this.shown.set(message.id, row);
      if (wasAtEnd) this.scrollDown();
    }
    this.presence.textContent = view.busy && view.status === "bot" ? words.typing : words.online;
    const notice = this.problem || (words[view.status] ?? "");
    if (this.notice.textContent !== notice) this.notice.textContent = notice;
    if (wasAtEnd && view.status !== this.status) this.scrollDown();
    this.status = view.status;
    this.onView(view);
  }

  scrollDown() {
    this.thread.scrollTop = this.thread.scrollHeight;
  }

  row(message) {
    const { mine, text } = message;
    const bubble = element("div", "chat-bubble", element("p", "", ...(mine ? [text] : linked(text))));
    if (message.file) bubble.prepend(this.file(message.file));
    if (message.location) {
      const { address, latitude, longitude } = message.location;
      bubble.prepend(element("p", "", element("span", "chat-pin"), " ", address || `${latitude}, ${longitude}`));
    }
    if (message.by_person) bubble.prepend(element("small", "", this.words.person));
    bubble.append(...(message.options ?? []).map((option) => this.option(option)));
    const row = Object.assign(element("div", `chat-row ${mine ? "mine" : "theirs"}`, bubble), { message });
    if (mine) Object.assign(row, { role: "group", ariaLabel: this.words.you });
    if (message.trace) row.append(this.traceCard(message.trace));
    return row;
  }

  option({ id, title, url, code }) {
    if (/^https?:\/\//.test(url ?? "")) return Object.assign(link(title, url), { className: "chat-link" });
    if (!id) return element("p", "", `${title}: `, element("code", "chat-code", url ?? code));
    const button = element("button", "", title);
    button.onclick = (event) => event.detail > 1 || this.say(title, id);
    return button;
  }

  // A file needs the chat's headers, so no link to it works for anyone else.
  file({ id, name, mime_type: type }) {
    const anchor = Object.assign(link(name, "#"), { download: name });
    const load = async () => {
      const answer = await this.fetch({ file: id }, { signal: AbortSignal.timeout(FILE_TIMEOUT_MS) });
      if (!answer.ok) throw new Error(answer.status);
      Object.assign(anchor, { href: URL.createObjectURL(await answer.blob()), onclick: null });
    };
    anchor.onclick = (event) => {
      event.preventDefault();
      load().then(() => anchor.click(), () => this.complain("no_file"));
    };
    if (/^image\/(jpeg|png|webp|gif)$/.test(type)) {
      const picture = Object.assign(element("img"), { alt: "", onerror: () => picture.remove() });
      anchor.prepend(picture);
      load().then(() => (picture.src = anchor.href), picture.onerror);
    }
    return element("p", "", anchor);
  }
}
