// Builds and updates the document. Users' keys and values reach it only as text nodes and attributes, never as markup.
import { count } from "./format.js";

export const byId = (id) => document.getElementById(id);

const isShown = (child) => child !== null && child !== undefined && child !== false;

// el("a.quiet", { href }, "text"). An attribute or a child that is null, undefined or false is left out.
export function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  const node = document.createElement(tag);
  if (classes.length > 0) node.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) if (isShown(value)) setAttribute(node, name, value);
  node.append(...children.flat().filter(isShown));
  return node;
}

function setAttribute(node, name, value) {
  if (name === "style")
    node.style.cssText = value; // the page's security policy forbids setting the attribute
  else node.setAttribute(name, value);
}

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || !old.attributes) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) setAttribute(old, name, value);
  patchChildren(old, [...fresh.childNodes]);
}

function patchChildren(parent, children) {
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
  children.forEach((child, i) =>
    i < parent.childNodes.length ? patch(parent.childNodes[i], child) : parent.append(child),
  );
}

// Sets an element's children, but keeps the nodes that it can, so that the focus and a selection survive a poll.
// Listeners therefore belong on the element, not on its children.
export const fill = (id, ...children) => patchChildren(byId(id), [...el("div", {}, ...children).childNodes]);

export const note = (...children) => el("p.note", {}, ...children);
export const problem = (message) => el("p.problem", { role: "alert" }, message);
export const tag = (text, tone = "") => el(`span.tag.${tone}`, {}, text);

// A figure that is blanked while the server does not answer.
export const live = (text) => el("span.live", {}, text);

// Each fact is [name, value], or false to leave it out.
export const facts = (list) =>
  list.filter(Boolean).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)));

// Each column is [heading, class, a function that gives an item's content]. A narrow screen shows items as cards.
export function grid(items, whenEmpty, columns) {
  if (items.length === 0) return note(whenEmpty);
  const headings = columns.map(([name, kind]) => el(kind === "number" ? "th.number" : "th", { scope: "col" }, name));
  const cells = (item) => columns.map(([name, kind, show]) => el(`td.${kind}`, { "data-name": name }, show(item)));
  return el(
    "table",
    {},
    el("thead", {}, el("tr", {}, headings)),
    el(
      "tbody",
      {},
      items.map((item) => el("tr", {}, cells(item))),
    ),
  );
}

// Unlike a disabled button, one that is marked so keeps the focus.
export const enable = (button, isEnabled) => button.setAttribute("aria-disabled", !isEnabled);
export const onPress = (button, action) =>
  button.addEventListener("click", () => button.getAttribute("aria-disabled") !== "true" && action());

// Shows a long list a page at a time, with its buttons in the element @id. Calls @onTurn after each turn.
export class Pager {
  page = 0;

  constructor(id, size, onTurn) {
    this.size = size;
    this.bar = byId(id);
    this.bar.append(
      el("span.quiet", {}),
      el("button", { type: "button" }, "Previous"),
      el("button", { type: "button" }, "Next"),
    );
    [this.label, this.previous, this.next] = this.bar.children;
    for (const [button, step] of [
      [this.previous, -1],
      [this.next, 1],
    ]) {
      onPress(button, () => {
        this.page += step;
        onTurn();
      });
    }
  }

  // Returns the items of the current page.
  cut(items) {
    this.page = Math.min(this.page, Math.max(0, Math.ceil(items.length / this.size) - 1));
    const first = this.page * this.size;
    const end = Math.min(first + this.size, items.length);
    this.bar.hidden = items.length <= this.size;
    this.label.textContent = `${count(first + 1)}–${count(end)} of ${count(items.length)}`;
    enable(this.previous, first > 0);
    enable(this.next, end < items.length);
    return items.slice(first, end);
  }
}

// A line to copy. The asynchronous clipboard would need HTTPS, and a selection does not.
export const snippet = (text) =>
  el("div.snippet", {}, el("pre", {}, text), el("button.copy", { type: "button" }, "Copy"));

addEventListener("click", ({ target }) => {
  if (!target.matches("button.copy")) return;
  getSelection().selectAllChildren(target.previousSibling);
  document.execCommand("copy");
});

// The links or buttons of a `.group` are one tab stop, and the arrow keys move among them.
export const inGroup = (isFirst) => ({ tabindex: isFirst ? 0 : -1 });

addEventListener("keydown", (event) => {
  const items = [...(event.target.closest(".group")?.querySelectorAll("[tabindex]") ?? [])];
  const at = items.indexOf(event.target);
  const moves = {
    ArrowLeft: at - 1,
    ArrowUp: at - 1,
    ArrowRight: at + 1,
    ArrowDown: at + 1,
    Home: 0,
    End: items.length - 1,
  };
  if (at < 0 || event.altKey || event.metaKey || !Object.hasOwn(moves, event.key)) return;
  event.preventDefault();
  items[moves[event.key]]?.focus();
});
