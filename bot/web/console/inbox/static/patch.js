// Puts the server's HTML on the page. What has not changed stays, with its focus and its typing.

import { formatted } from "/static/chat.js";

const sources = new WeakMap();

export function parse(html) {
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  const nodes = [...template.content.children];
  for (const node of nodes) sources.set(node, node.outerHTML);
  for (const text of template.content.querySelectorAll(".result, .said:not(.by-customer) .bubble p")) {
    text.firstChild?.replaceWith(...formatted(text.firstChild.textContent));
  }
  return nodes;
}

// Children are told apart by id. With `keepsEarlier`, those before the first new one stay.
export function patch(container, html, keepsEarlier = false) {
  let nodes = parse(html);
  const present = new Map([...container.children].map((child) => [child.id, child]));
  const joint = keepsEarlier && present.get(nodes.find((node) => node.id !== "older")?.id);
  if (joint) nodes = nodes.filter((node) => node.id !== "older");
  const wanted = new Set(nodes.map((node) => node.id));
  const keep = (child) => joint && child.compareDocumentPosition(joint) & Node.DOCUMENT_POSITION_FOLLOWING;
  for (const child of present.values()) if (!wanted.has(child.id) && !keep(child)) child.remove();

  let next = joint || container.firstElementChild;
  for (let node of nodes) {
    const old = present.get(node.id);
    const hadFocus = old?.contains(document.activeElement);
    if (old && old === next) next = next.nextElementSibling;
    if (old && sources.get(old) === sources.get(node)) node = old;
    else old?.remove();
    if (node !== old || node.nextElementSibling !== next) container.insertBefore(node, next);
    if (hadFocus && !node.contains(document.activeElement)) focusOn(node);
  }
}

// On the card and not its button, or a second Enter would confirm what nobody has read.
export function focusOn(node) {
  if (!node.matches("a, button")) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}
