// Building elements. Strings only ever become text, never markup.

const SVG_TAGS = new Set(["svg", "path", "rect", "text", "line"]);

export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Replace an element's children. The focus stays on the control with the same `data-name`. */
export function fill(element, ...children) {
  const focused = element.getRootNode().activeElement;
  const name = element.contains(focused) && focused.dataset.name;
  element.replaceChildren(...present(children));
  if (name)
    element.querySelector(`[data-name="${CSS.escape(name)}"]`)?.focus({ preventScroll: true });
}

/** Like `fill`, but only if `state` is new, so that no button is replaced in mid-click. */
export function fillFor(element, state, children) {
  const text = JSON.stringify(state);
  if (element.filledFor === text) return;
  element.filledFor = text;
  fill(element, children());
}

export function button(label, onclick, attributes = {}) {
  return h("button", { type: "button", "data-name": label, onclick, ...attributes }, label);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Scroll a list or a table, but never the page. */
export function reveal(element, margin = 0) {
  const box = element.closest(".scroll");
  const [own, outer] = [element, box].map((one) => one.getBoundingClientRect());
  box.scrollTop +=
    Math.min(own.top - outer.top - margin, 0) || Math.max(own.bottom - outer.bottom + 2, 0);
}

export const plural = (count, word) => `${count} ${word}${count === 1 ? "" : "s"}`;

export function figure(value, digits = 3) {
  if (typeof value !== "number") return value ?? "";
  const size = Math.abs(value);
  if (Number.isInteger(value) || size >= 10 ** digits) return String(Math.round(value));
  return size < 1e-3 ? value.toExponential(digits - 1) : value.toPrecision(digits);
}

const present = (children) => children.flat(3).filter((child) => child || child === 0);
