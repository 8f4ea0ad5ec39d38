// A puyo is one unit wide. Each kind has a sign of its own, beside its colour.

import { svg } from "../dom.js";

export const KIND_NAMES = ["red", "green", "blue", "yellow", "nuisance"];
const SIGNS = [
  "M-.16 0a.16.16 0 1 0 .32 0a.16.16 0 1 0 -.32 0",
  "M-.15-.15h.3v.3h-.3z",
  "M0-.22 .2 0 0 .22-.2 0z",
  "M0-.21 .2.15h-.4z",
  "M-.15-.15 .15.15M.15-.15-.15.15",
];

export const puyoShape = (kind) =>
  svg(
    "g",
    { class: `puyo ${KIND_NAMES[kind]}` },
    svg("rect", { x: -0.47, y: -0.47, width: 0.94, height: 0.94, rx: 0.42 }),
    svg("ellipse", { cx: -0.2, cy: -0.27, rx: 0.12, ry: 0.06, transform: "rotate(-25 -.2 -.27)" }),
    svg("path", { d: SIGNS[kind] }),
  );

export const puyoIcon = (kind) =>
  svg("svg", { class: "puyo-icon", viewBox: "-.5 -.5 1 1" }, puyoShape(kind));
