// Puyo: two wells, and the keys that steer the person's pair.

import { button, h, onKeys } from "../dom.js";
import { well } from "./puyo-well.js";

// Where the second puyo is, clockwise: the letter of a move's name, and the offset.
const TURNS = [
  ["U", 0, 1],
  ["R", 1, 0],
  ["D", 0, -1],
  ["L", -1, 0],
];
const START = { column: 2, turn: 0 };

export function puyoBoard({ frame, signal, onMove }) {
  const [width, height] = frame.size;
  const wells = [0, 1].map(() => well(frame.size, frame.death));
  const element = h(
    "div",
    { class: "card wells" },
    wells.map((one) => one.element),
  );
  const dropButton = button("Drop", drop, { class: "primary" });
  let cursor = START;
  let latest; // the arguments of the last `draw`

  const moveName = () => `${cursor.column + 1}${TURNS[cursor.turn][0]}`;
  const inOrder = (sides, seat = 0) => [seat, 1 - seat].map((at) => [sides[at], at]);

  function aim([first, second], { landings }) {
    const [, across, up] = TURNS[cursor.turn];
    const row = height + 0.2 + Math.max(-up, 0);
    const held = [
      [cursor.column, row, first],
      [cursor.column + across, row + up, second],
    ];
    return { held, landing: landings[moveName()] ?? [] };
  }

  function draw(shown, context) {
    latest = [shown, context];
    const { players, seat, offer } = context;
    dropButton.textContent = `Drop ${moveName()}`;
    inOrder(shown.sides, seat).forEach(([side, at], place) =>
      wells[place].draw(side, players[at], place === 0 && offer && aim(side.pairs[0], offer)),
    );
  }

  const animate = ({ sides }, { seat }) =>
    Promise.all(inOrder(sides, seat).map(([side], place) => wells[place].animate(side)));

  const steer = (across, turns) => () => {
    const turn = (cursor.turn + turns + TURNS.length) % TURNS.length;
    const [, reach] = TURNS[turn];
    const column = Math.min(
      Math.max(cursor.column + across, 0, -reach),
      width - 1,
      width - 1 - reach,
    );
    cursor = { column, turn };
    draw(...latest);
  };

  function drop() {
    const [, { offer }] = latest;
    if (!offer) return;
    const name = moveName();
    if (name in offer.landings) cursor = START;
    onMove(name);
  }

  const [left, right, clockwise, back] = [steer(-1, 0), steer(1, 0), steer(0, 1), steer(0, -1)];
  const key = (sign, label, action, more) =>
    button(sign, action, { "aria-label": label, title: label, ...more });
  const keys = h(
    "div",
    { class: "buttons decisions" },
    key("←", "Left", left),
    key("↺", "Turn back", back),
    dropButton,
    key("↻", "Turn", clockwise),
    key("→", "Right", right),
  );
  const help = h(
    "small",
    { class: "for-keyboards" },
    "← → move, ↑ or X and Z turn, ↓ or space drops",
  );
  const actions = {
    ArrowLeft: left,
    ArrowRight: right,
    ArrowUp: clockwise,
    x: clockwise,
    z: back,
    ArrowDown: drop,
    " ": drop,
  };
  if (onMove) onKeys(actions, signal);
  return {
    element,
    controls: h("div", { class: "stack" }, keys, help),
    draw,
    animate,
    cancel: () => wells.forEach((one) => one.cancel()),
  };
}
