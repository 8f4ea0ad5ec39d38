// Rock-paper-scissors, or any matrix game.

import { button, h, onKeys, refill, svg } from "../dom.js";
import { signed } from "../numbers.js";

const SHAPES = {
  rock: () => [
    svg("path", { fill: "#8f96a3", d: "M7 30 13 14 27 8 39 16 43 31 34 40H15z" }),
    svg("path", { fill: "none", d: "M13 14 22 23 39 16M22 23 20 33" }),
  ],
  paper: () => [
    svg("path", { fill: "#fdfdf8", d: "M11 5H30L38 13V43H11z" }),
    svg("path", { fill: "none", d: "M30 5V13H38M17 22H32M17 28H32M17 34H27" }),
  ],
  scissors: () => [
    svg("path", { fill: "#cdd3dc", d: "M12 4 32 32 28 34 15 15zM36 4 16 32 20 34 33 15z" }),
    [15, 33].map((cx) =>
      svg("circle", { cx, cy: 38, r: 5, fill: "none", stroke: "#e8590c", "stroke-width": 3.5 }),
    ),
  ],
};

export function handOf(name) {
  if (!Object.hasOwn(SHAPES, name)) return h("b", { class: "throw" }, name);
  return svg(
    "svg",
    { class: "throw", viewBox: "0 0 48 48", role: "img", "aria-label": name },
    SHAPES[name](),
  );
}

const verdict = (gain) => (gain > 0 ? "won" : gain < 0 ? "lost" : "tied");

export function rpsBoard({ signal, onMove }) {
  const element = h("div", { class: "card duel" });
  const controls = h("div", { class: "buttons throws" });
  let names = [];

  function draw({ latest, played, rounds, score }, { players, seat = 0, offer }) {
    const forUs = (gain) => (seat === 0 ? gain : -gain);
    const side = (at) =>
      h("div", {}, h("small", {}, players[at]), handOf(latest.at(-1)?.throws[at] ?? "?"));
    const past = ({ throws, gain }) =>
      h(
        "li",
        { class: verdict(forUs(gain)) },
        handOf(throws[seat]),
        handOf(throws[1 - seat]),
        verdict(forUs(gain)),
      );
    const middle = h(
      "div",
      {},
      h("small", {}, `${played} of ${rounds}`),
      h("b", { class: "tally" }, signed(forUs(score))),
    );
    refill(
      element,
      h("div", { class: "sides" }, side(seat), middle, side(1 - seat)),
      h("ol", {}, latest.map(past)),
    );

    names = offer?.moves ?? names;
    const throwButton = (name) => {
      const made = button(name, () => onMove(name), { disabled: !offer });
      if (Object.hasOwn(SHAPES, name))
        made.prepend(h("span", { "aria-hidden": "true" }, handOf(name)));
      return made;
    };
    refill(controls, names.map(throwButton));
  }

  const press = (place) => () => controls.children[place]?.click();
  if (onMove) onKeys({ r: press(0), p: press(1), s: press(2) }, signal);
  return { element, controls, draw };
}
