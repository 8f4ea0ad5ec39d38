// The NoGo board.

import { h, setStyle, svg, withArrowKeys } from "../dom.js";
import { percent } from "../numbers.js";

const KINDS = { X: "black", O: "white", "#": "hole", ".": "empty" };
const MARGIN = 0.6; // for the coordinates, in points

function lines(columns, height) {
  const width = columns.length;
  const size = `${-MARGIN} 0 ${width + MARGIN} ${height + MARGIN}`;
  const down = [...columns].map((letter, x) => [
    svg("line", { x1: x + 0.5, x2: x + 0.5, y1: 0.5, y2: height - 0.5 }),
    svg("text", { x: x + 0.5, y: height + 0.3 }, letter),
  ]);
  const across = Array.from({ length: height }, (_, y) => [
    svg("line", { x1: 0.5, x2: width - 0.5, y1: y + 0.5, y2: y + 0.5 }),
    svg("text", { x: -0.25, y: y + 0.5 }, height - y),
  ]);
  return svg("svg", { viewBox: size, "aria-hidden": "true" }, down, across);
}

// A board of points. `draw` takes a function from a point's name, row and column to its look.
export function goban(columns, height, onPick) {
  const width = columns.length;
  const points = Array.from({ length: width * height }, (_, index) => {
    const name = columns[index % width] + (height - Math.floor(index / width));
    const acting = onPick ? { type: "button", onclick: () => onPick(name) } : { role: "img" };
    return h(onPick ? "button" : "span", { "data-point": name, ...acting });
  });
  const grid = h("div", { class: "points", role: "group", "aria-label": "The board" }, points);
  const element = h("div", { class: "goban" }, h("div", {}, lines(columns, height), grid));
  setStyle(element, { "--width": width, "--height": height, "--margin": MARGIN });
  if (onPick) withArrowKeys(grid, width);

  function draw(lookOf) {
    points.forEach((point, index) => {
      const name = point.dataset.point;
      const {
        mark,
        classes = [],
        text = "",
      } = lookOf(name, Math.floor(index / width), index % width);
      point.className = ["point", KINDS[mark], ...classes.filter(Boolean)].join(" ");
      point.ariaLabel = `${name}, ${KINDS[mark]} ${text}`.trim();
      point.textContent = text;
    });
  }
  return { element, draw };
}

export function nogoBoard({ frame, onMove }) {
  let mayMove = false;
  const board = goban(
    frame.columns,
    frame.rows.length,
    onMove && ((name) => mayMove && onMove(name)),
  );

  function draw({ rows, last, turn }, { offer, advice, mistake }) {
    mayMove = Boolean(offer);
    board.element.dataset.turn = turn ? "white" : "black";
    const hints = advice?.options.filter(({ value }) => value != null) ?? [];
    board.draw((name, row, column) => {
      const hint = hints.find((option) => option.name === name);
      const isBetter = name === mistake?.better;
      const isBarred = offer && rows[row][column] === "." && !offer.moves.includes(name);
      const classes = [
        name === last && "last",
        offer?.moves.includes(name) && "legal",
        isBarred && "barred",
        (hint || isBetter) && "hint",
        (isBetter || (hint && hint === hints[0])) && "best",
      ];
      const text = hint
        ? percent(hint.value)
        : isBetter
          ? "!"
          : name === mistake?.played
            ? "?"
            : "";
      return { mark: rows[row][column], classes, text };
    });
  }
  return { element: board.element, draw };
}
