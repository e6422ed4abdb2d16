// Builds elements, and brings the document up to date with them. A string is always text, never markup.

const SVG_TAGS = ["svg", "path"];
const HANDLERS = ["onclick", "oninput", "onsubmit"];

/** `h("p.note", {title}, "text")`. A child or attribute that is null, undefined or false is left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const name of classes) if (name) element.classList.add(name);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

// What is left out keeps its place as empty text, so that its neighbours are still matched by position.
const nodes = (children) =>
  children
    .flat(Infinity)
    .map((child) => (child instanceof Node ? child : new Text(child === false ? "" : (child ?? ""))));

/** Changes only what differs, so typing, focus, scrolling and selected text survive. */
export function show(parent, ...children) {
  const focused = document.activeElement;
  mendChildren(parent, nodes(children));
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

const identity = (node, index) => `${node.nodeName} ${node.dataset?.key ?? `#${index}`}`;

function mendChildren(parent, fresh) {
  const old = new Map([...parent.childNodes].map((node, index) => [identity(node, index), node]));
  const wanted = fresh.map((node, index) => {
    const twin = old.get(identity(node, index));
    old.delete(identity(node, index)); // two rows may have one key
    return mend(twin, node);
  });
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function mend(old, fresh) {
  if (!old) return fresh;
  if (old instanceof Text) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (!old.hasAttribute("data-drawn-elsewhere")) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    for (const name of HANDLERS) old[name] = fresh[name];
    mendChildren(old, [...fresh.childNodes]);
  }
  return old;
}
