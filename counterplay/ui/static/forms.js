// Fields with their errors, and the line that says what the server is doing.

import { h, refill } from "./dom.js";
import { amount } from "./numbers.js";

export const errorFor = (name) =>
  h("p", { class: "error", role: "alert", id: `error-${name}`, "data-error": name });

export function field(label, control, help) {
  control.setAttribute("aria-describedby", `error-${control.name}`);
  const labelled = h("label", {}, h("span", {}, label), control);
  return h(
    "div",
    { class: "field" },
    labelled,
    help && h("small", {}, help),
    errorFor(control.name),
  );
}

export const input = (name, value, attributes = {}) =>
  h("input", { name, value, autocomplete: "off", spellcheck: "false", ...attributes });

// `labels` is an object, by value.
export const optionsOf = (labels, chosen) =>
  Object.entries(labels).map(([value, label]) =>
    h("option", { value, selected: value === String(chosen) }, label),
  );

export const select = (name, labels, chosen) => h("select", { name }, optionsOf(labels, chosen));

// Beside the field that it names, or else in the place for the field "".
export function showError(root, error) {
  const places = [...root.querySelectorAll("[data-error]")];
  const placeOf = (name) => places.find((place) => place.dataset.error === name);
  const chosen = error && (placeOf(error.field) ?? placeOf(""));
  for (const place of places) {
    const text = place === chosen ? error.message : "";
    if (place.textContent !== text) place.textContent = text;
    const control = place.parentElement.querySelector(`[aria-describedby="${place.id}"]`);
    if (control) control.ariaInvalid = text ? "true" : null;
  }
}

export function statusLine() {
  const words = h("span", { role: "status" });
  const rest = h("span", { class: "rest" });
  const element = h("div", { class: "status" }, h("i", { class: "spinner" }), words, rest);

  function show({ activity, compiling, note, share }, idle = "") {
    let text = activity ? `${activity}…` : idle;
    if (activity && compiling) text = "Compiling or loading kernels, which is slow only at first…";
    if (words.textContent !== text) words.textContent = text;
    element.classList.toggle("busy", Boolean(activity));
    refill(
      rest,
      activity && note && h("small", {}, note),
      activity && share != null && h("progress", { value: share, "aria-label": "progress" }),
    );
  }
  return { element, show };
}

// `limits` has the most bytes for each ending of a name.
export function fileField(label, limits, room, kind) {
  const endings = Object.keys(limits);
  const control = h("input", { type: "file", name: "file", accept: endings.join() });
  control.onchange = () => {
    const [file] = control.files;
    if (!file) return;
    const most = limits[endings.find((ending) => file.name.toLowerCase().endsWith(ending))];
    const refuse = (message) => room.fail({ message: `${file.name} ${message}` }, "file");
    if (!most) refuse(`does not end in ${endings.join(", ")}`);
    else if (file.size > most) refuse(`is over the limit of ${amount(most)} bytes`);
    else room.upload(kind, file);
    control.value = "";
  };
  return field(label, control);
}
