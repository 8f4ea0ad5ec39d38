// Making elements. A string is always added as text, so no name or comment can become markup.

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export function setStyle(element, properties) {
  for (const [name, value] of Object.entries(properties)) element.style.setProperty(name, value);
}

export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

let focusedKey = null;
let pressed = null; // the element on which the mouse or a finger is down
const postponed = new Map(); // children, by parent

addEventListener("focusin", ({ target }) => (focusedKey = target.dataset.key ?? null));
addEventListener("pointerdown", ({ target }) => (pressed = target.closest("button, .graph")));
for (const release of ["pointerup", "pointercancel"]) {
  addEventListener(release, () => setTimeout(afterPress)); // and so after its click
}

function afterPress() {
  // The space bar must go on meaning what it did, and not press this button again.
  if (pressed?.matches("aside *, .stepper *, .decisions *") && pressed === document.activeElement) {
    pressed.blur();
    focusedKey = null;
  }
  pressed = null;
  for (const [parent, children] of postponed) refill(parent, children);
}

// Replaces the children, but not in the middle of a click, which that would swallow. The keyboard's
// focus goes back to the element with the same `data-key`, now or when it returns.
export function refill(parent, ...children) {
  if (parent.contains(pressed)) return void postponed.set(parent, children);
  postponed.delete(parent);
  parent.replaceChildren(...present(children));
  if (focusedKey && document.activeElement === document.body) {
    const same = parent.querySelector(`[data-key="${CSS.escape(focusedKey)}"]`);
    same?.focus({ preventScroll: true });
  }
}

// For buttons that do the same as long as they look the same.
export function refillIfChanged(parent, ...children) {
  const fresh = present(children);
  const isSame = (child, index) => child.isEqualNode(parent.children[index]);
  if (fresh.length !== parent.children.length || !fresh.every(isSame)) refill(parent, fresh);
  else postponed.delete(parent);
}

export const button = (label, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, "data-key": label, ...attributes }, label);

// A row of buttons, of which one is pressed. `labels` is an object, by value.
export function tabs(name, labels, chosen, onChoose) {
  const buttons = Object.entries(labels).map(([value, label]) =>
    button(label, () => onChoose(value), { "aria-pressed": String(value === chosen) }),
  );
  return h("div", { class: "tabs", role: "group", "aria-label": name }, buttons);
}

function isUsedBy(target, key) {
  if (target.matches("[type=range], [type=number]")) return !/^[a-z]$/i.test(key);
  if (target.matches("button, a")) return [" ", "Enter"].includes(key);
  return target.matches("input, select, textarea");
}

// Keys for the whole screen, as an object of actions by key. Only left and right repeat when held.
export function onKeys(actions, signal) {
  const listener = (event) => {
    const { key } = event;
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    const action = actions[key] ?? actions[key.toLowerCase()];
    if (!action || isTaken || isUsedBy(event.target, key)) return;
    event.preventDefault();
    if (!event.repeat || ["ArrowLeft", "ArrowRight"].includes(key)) action();
  };
  addEventListener("keydown", listener, { signal });
}

// A grid of buttons is one stop for Tab, and the arrow keys move within it.
export function withArrowKeys(grid, width) {
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -width, ArrowDown: width };
  const cells = [...grid.children];
  const makeStop = (stop) => cells.forEach((cell) => (cell.tabIndex = cell === stop ? 0 : -1));
  makeStop(cells[0]);
  grid.addEventListener("focusin", ({ target }) => makeStop(target));
  grid.addEventListener("keydown", (event) => {
    if (!(event.key in steps)) return;
    event.preventDefault();
    cells[cells.indexOf(event.target) + steps[event.key]]?.focus();
  });
  return grid;
}

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
