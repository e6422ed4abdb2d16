// Builds elements, and brings the document up to date with them. A string is always text, never markup.

const SVG_TAGS = ["svg", "path"];
const HANDLERS = ["onclick", "oninput", "onchange", "onsubmit"];

/** `h("p.note", {title}, "text")`. A child or attribute that is null, undefined or false is left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  element.classList.add(...classes.filter(Boolean));
  const hasAttributes = children[0]?.constructor === Object;
  const attributes = hasAttributes ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value === true) element.setAttribute(name, "");
    else if (!isLeftOut(value)) element.setAttribute(name, value);
  }
  element.append(...toNodes(children));
  return element;
}

function create(tag) {
  if (SVG_TAGS.includes(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(tag);
}

const isLeftOut = (value) => value == null || value === false;

const toNodes = (children) => children.flat(Infinity).map(toNode);

function toNode(child) {
  if (child instanceof Node) return child;
  // What is left out keeps its place as empty text, so that its neighbours are still matched by position.
  return new Text(isLeftOut(child) ? "" : child);
}

/** Changes only what differs, so typing, focus, scrolling and selected text survive. */
export function show(parent, ...children) {
  const focused = document.activeElement;
  updateChildren(parent, toNodes(children));
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

/** An old and a fresh node are the same one if they have the same tag, and the same `data-key` or else position. */
function identity(node, position) {
  const key = node.dataset?.key ?? `#${position}`;
  return `${node.nodeName} ${key}`;
}

function updateChildren(parent, freshNodes) {
  const unmatched = new Map([...parent.childNodes].map((node, position) => [identity(node, position), node]));
  const wanted = freshNodes.map((fresh, position) => {
    const old = unmatched.get(identity(fresh, position));
    unmatched.delete(identity(fresh, position)); // Two rows may have one key.
    if (!old) return fresh;
    update(old, fresh);
    return old;
  });
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) {
    if (!kept.has(node)) node.remove();
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(old, fresh) {
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.hasAttribute("data-drawn-elsewhere")) return;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  updateChildren(old, [...fresh.childNodes]);
}
