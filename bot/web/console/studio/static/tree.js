// An API's answer, where a click on any value offers what can be done with it.
import { element } from "/static/chat.js";

const OPEN_LEVELS = 4;
const OPEN_SIZE = 30;

export function button(className, text, action) {
  const made = Object.assign(element("button", className, text), { type: "button" });
  made.addEventListener("click", action);
  return made;
}

// A node is text, or pairs of key and node. `actionsFor(keys, isLeaf)` gives [label, action] pairs.
export function tree(node, actionsFor, keys = []) {
  const isLeaf = typeof node === "string";
  const isList = !isLeaf && typeof node[0][0] === "number";
  const line = element(isLeaf ? "div" : "summary", "", keys.length ? `${keys.at(-1)}:` : "");
  const text = isLeaf ? node : isList ? `[${node.length}]` : `{${node.length}}`;
  line.append(button("value", text, () => {
    document.querySelector(".tree .actions")?.remove();
    const actions = element("div", "actions");
    for (const [label, action] of actionsFor(keys, isLeaf)) {
      actions.append(button("btn btn-sm btn-outline-primary", label, () => {
        actions.remove();
        action();
      }));
    }
    line.append(actions);
  }));
  if (isLeaf) return line;
  const fold = element("details", "", line);
  const fill = () => {
    const branch = element("div", "branch");
    for (const [key, child] of node) branch.append(tree(child, actionsFor, [...keys, key]));
    fold.append(branch);
  };
  fold.open = keys.length < OPEN_LEVELS && node.length <= OPEN_SIZE && !(keys.at(-1) > 2);
  if (fold.open) fill();
  else fold.addEventListener("toggle", fill, { once: true });
  return fold;
}

export function expression(root, keys) {
  const step = (key) => (/^[A-Za-z][A-Za-z0-9_]*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`);
  return root + keys.map(step).join("");
}

export function pathOf(keys) {
  return keys.every((key) => /^[\w@$-]+$/.test(key)) ? keys.join(".") : expression("body", keys);
}
