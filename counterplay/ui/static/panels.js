// What the screens for playing and for watching both have beside the board.

import { cardOf } from "./boards/cards.js";
import { h, refill } from "./dom.js";
import { percent, signed } from "./numbers.js";

const valueAs = (measure, value) =>
  value == null ? "" : measure === "mean return" ? signed(value) : percent(value);

// Each move with its share of the policy, and its value. The one that was `played` is ticked.
export function adviceTable({ options, value, measure }, title, played) {
  const hasValues = options.some((option) => option.value != null);
  const row = ({ name, share, value }) =>
    h(
      "tr",
      { class: name === played && "played" },
      h("th", { scope: "row" }, name, name === played && h("span", { title: "played" }, " ✓")),
      h(
        "td",
        { class: "share", style: { "--share": percent(share, 1) } },
        share == null ? "–" : percent(share),
      ),
      hasValues && h("td", {}, valueAs(measure, value) || "–"),
    );
  const headings = ["move", "policy", ...(hasValues ? [measure] : [])];
  const table = h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((heading) => h("th", { scope: "col" }, heading)),
      ),
    ),
    h("tbody", {}, options.map(row)),
  );
  const whole = h("p", { class: "spread" }, h("small", {}, measure), valueAs(measure, value));
  const isValueShown = value != null && measure !== "win rate";
  return h("div", { class: "advice" }, h("h2", {}, title), table, isValueShown && whole);
}

export function playerList({ players, seat_names }, active = []) {
  const row = (name, seat) =>
    h(
      "li",
      { "aria-current": active.includes(seat) && "true" },
      h("span", { class: "badge" }, seat_names[seat]),
      h("strong", {}, name),
    );
  return h("ul", { class: "players" }, players.map(row));
}

// The moves so far. With `onPick`, each is a button that is given the move's number.
export function moveLog(onPick) {
  const element = h("ol", { class: "log", "aria-label": "Moves", tabindex: onPick ? null : 0 });

  function show({ log, players }, current, marks = {}) {
    const rows = log.flatMap(({ moves, board }, index) => {
      const number = index + 1;
      const said = moves.map(({ seat, name }) => [h("small", {}, players[seat]), h("b", {}, name)]);
      const parts = [h("i", {}, number), said, marks[number] && h("em", {}, marks[number])];
      const attributes = onPick && {
        type: "button",
        tabindex: -1,
        onclick: () => onPick(number),
      };
      const row = h(onPick ? "button" : "div", { class: "move", ...attributes }, parts);
      const isNewRound = board?.length > (log[index - 1]?.board?.length ?? 0);
      return [
        isNewRound && h("li", { class: "dealt" }, board.map(cardOf)),
        h("li", { "aria-current": number === current && "step" }, row),
      ];
    });
    refill(element, rows);
    const shown = element.querySelector("[aria-current]");
    element.scrollTop = shown ? shown.offsetTop - element.clientHeight / 2 : 0;
  }
  return { element, show };
}
