// Any game, through its drawing in text and the names of its actions.

import { button, h, refill } from "../dom.js";

export function textBoard({ onMove }) {
  const element = h("pre", { class: "card drawing", tabindex: 0, "aria-label": "The position" });
  const controls = h("div", { class: "buttons moves" });

  function draw({ text }, { offer }) {
    element.textContent = text;
    refill(
      controls,
      offer?.moves.map((name) => button(name, () => onMove(name), { "data-key": "move" })),
    );
  }
  return { element, controls, draw, pace: 300 };
}
