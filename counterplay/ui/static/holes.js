// A NoGo board on which a click makes a hole, or fills one.

import { goban } from "./boards/nogo.js";
import { h, refill, tabs } from "./dom.js";
import { field, select } from "./forms.js";

const USUAL_SIDE = 9;
const SIDES = Object.fromEntries([3, 4, 5, 6, 7, 8, 9, 10, 11].map((n) => [n, `${n} × ${n}`]));

export function holeEditor({ layouts, columns }, onChange) {
  const layoutTabs = h("div");
  const place = h("div", { class: "editor" });
  const size = select("size", SIDES, USUAL_SIDE);
  let holes, board;

  function draw() {
    const isOnShow = (name) => String(layouts[name].toSorted()) === String([...holes].sort());
    const names = Object.keys(layouts);
    const chosen = Number(size.value) === USUAL_SIDE ? names.find(isOnShow) : null;
    const labels = Object.fromEntries(names.map((name) => [name, name]));
    refill(
      layoutTabs,
      tabs("Layout", labels, chosen, (name) => change(USUAL_SIDE, layouts[name])),
    );
    board.draw((name) => ({ mark: holes.has(name) ? "#" : "." }));
  }

  function toggle(name) {
    if (!holes.delete(name)) holes.add(name);
    draw();
    onChange();
  }

  function reset(side, names) {
    size.value = side;
    holes = new Set(names);
    board = goban(columns.slice(0, side), side, toggle);
    refill(place, board.element);
    draw();
  }

  function change(side, names) {
    reset(side, names);
    onChange();
  }

  size.onchange = () => change(Number(size.value), []);
  reset(USUAL_SIDE, Object.values(layouts)[0]);
  const help = h("small", {}, "Click a point to make a hole, or to fill one.");
  return {
    element: h("div", { class: "stack" }, layoutTabs, place, help, field("Size", size)),
    options: () => ({ size: size.value, holes: [...holes].join("+") }),
  };
}
