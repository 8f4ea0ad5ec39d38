// One player's field, with the pairs to come and the nuisance that threatens.

import { h, pause, prefersStillness, refill, svg } from "../dom.js";
import { KIND_NAMES, puyoShape } from "./puyo-shapes.js";

const ABOVE = 2.4; // rows over the field, in which the pair waits
const BESIDE = 1.5; // columns for the pairs to come
const FALL_MILLISECONDS = 200;
const FLASH_MILLISECONDS = 420;

export function well([width, height], death) {
  const y = (row) => height - row - 0.5;
  const placed = (column, row, shape, kind) =>
    svg("g", { class: kind, transform: `translate(${column + 0.5} ${y(row)})` }, shape);

  const puyos = svg("g");
  const extras = svg("g");
  const banner = svg("text", { class: "banner", x: width / 2, y: 2.2 });
  const picture = svg(
    "svg",
    { viewBox: `-.15 ${-ABOVE} ${width + BESIDE + 0.15} ${height + ABOVE + 0.65}`, role: "img" },
    svg("rect", { class: "hidden-row", x: -0.08, y: 0, width: width + 0.16, height: 2, rx: 0.2 }),
    svg("rect", {
      class: "pit",
      x: -0.08,
      y: 1,
      width: width + 0.16,
      height: height - 0.92,
      rx: 0.2,
    }),
    placed(...death, svg("path", { class: "death", d: "M-.25-.25 .25.25M.25-.25-.25.25" })),
    Array.from({ length: width }, (_, column) =>
      svg("text", { class: "caption", x: column + 0.5, y: height + 0.55 }, column + 1),
    ),
    puyos,
    extras,
    banner,
  );
  const name = h("strong");
  const counts = h("small");
  const threat = h("span", { class: "threat" });
  const element = h(
    "div",
    { class: "well" },
    h("div", { class: "spread" }, name, threat),
    picture,
    counts,
  );
  let showing = null; // a token, while a turn is animated

  function preview([first, second], label, top) {
    const x = width + 0.35;
    const caption = svg("text", { class: "caption", x: x + 0.5, y: y(top) - 0.75 }, label);
    return [caption, placed(x, top, puyoShape(second)), placed(x, top - 1, puyoShape(first))];
  }

  // `aim` has the cells of the pair above the field, and those where it would land.
  function draw(side, player, aim) {
    name.textContent = player;
    if (showing) return;
    const [now, next] = side.pairs;
    const cells = (some, kind) =>
      some.map(([column, row, colour]) => placed(column, row, puyoShape(colour), kind));
    refill(puyos, cells(side.puyos));
    refill(
      extras,
      now && preview(now, "now", height - 2.6),
      next && preview(next, "next", height - 5.8),
      aim && [cells(aim.held, "held"), cells(aim.landing, "ghost")],
    );
    banner.textContent = side.dead ? "buried" : side.wait ? `waits ${side.wait}` : "";
    threat.textContent =
      side.ready + side.pending ? `⚠\uFE0E ${side.ready} now, ${side.pending} later` : "";
    counts.textContent = `longest chain ${side.longest}${side.all_clear ? "; all clear" : ""}`;
    const colours = side.pairs.map((pair) => pair.map((kind) => KIND_NAMES[kind]).join(" and "));
    picture.ariaLabel = `${side.puyos.length} puyos; pairs: ${colours.join(", then ")}`;
  }

  function showStage([cells, words]) {
    const doesFlash = cells.some(([, , , , flashes]) => flashes);
    const duration = doesFlash ? FLASH_MILLISECONDS : FALL_MILLISECONDS;
    const shapes = cells.map(([column, row, kind, fall, flashes]) => {
      const shape = puyoShape(kind);
      if (fall && !prefersStillness()) {
        shape.animate({ translate: [`0 ${-fall}px`, "0 0"] }, { duration, easing: "ease-in" });
      }
      return placed(column, row, shape, flashes && "flashing");
    });
    refill(puyos, shapes);
    banner.textContent = words;
    return pause(duration);
  }

  async function animate({ stages }) {
    const own = (showing = {});
    extras.querySelectorAll(".ghost, .held").forEach((part) => part.remove());
    for (const stage of stages) {
      if (showing === own) await showStage(stage);
    }
    if (showing === own) showing = null;
  }
  return { element, draw, animate, cancel: () => (showing = null) };
}
