// The start page: the games, and the rooms that are open.

import { button, h, refill } from "./dom.js";
import { allGames } from "./games.js";
import { closeRoom } from "./room.js";

const tile = (href, picture, title, about) =>
  h(
    "a",
    { class: "tile", href },
    h("span", { class: "picture", "aria-hidden": "true" }, picture),
    h("strong", {}, title),
    h("small", {}, about),
  );

function openRooms(rooms) {
  const section = h("section");

  async function close(some) {
    await Promise.allSettled(some.map(({ id }) => closeRoom(id)));
    rooms = rooms.filter((room) => !some.includes(room));
    draw();
  }

  const row = (room) =>
    h(
      "li",
      {},
      h("span", { class: "badge" }, room.kind),
      h("a", { href: `#/${room.kind}/${room.id}` }, room.title),
      button("Close", () => close([room]), { class: "quiet", "aria-label": `Close ${room.title}` }),
    );

  function draw() {
    const closeAll = button("Close all", () => close(rooms), { class: "quiet" });
    const heading = h("div", { class: "spread" }, h("h2", {}, "Still open"), closeAll);
    refill(
      section,
      rooms.length > 0 && [heading, h("ul", { class: "card rooms" }, rooms.map(row))],
    );
  }
  draw();
  return section;
}

export function homeScreen(menu) {
  const games = Object.entries(allGames(menu)).map(([name, { picture, title, about }]) =>
    tile(`#/play?game=${encodeURIComponent(name)}`, picture(), title, about),
  );
  const sign = (text) => h("b", { class: "sign" }, text);
  const others = [
    tile("#/watch", sign("▷"), "Watch", "Two agents or a file, move by move, with the mistakes."),
    tile("#/study", sign("▦"), "Study a spot", "Solve a flop, turn or river, and walk the tree."),
  ];
  return h(
    "div",
    { class: "home" },
    h("h1", {}, "Play a game"),
    h("div", { class: "tiles" }, games),
    h("h2", {}, "Or look closer"),
    h("div", { class: "tiles" }, others),
    openRooms(menu.rooms.filter(({ title }) => title)),
  );
}
