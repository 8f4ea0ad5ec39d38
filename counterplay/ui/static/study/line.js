// The line so far, with the other actions at each step; and the cards that can come.

import { cardOf } from "../boards/cards.js";
import { button, h, withArrowKeys } from "../dom.js";

const RANKS = [..."AKQJT98765432"];

// `onWalk` is given the words of the new line.
export function lineStrip({ path, line }, onWalk) {
  function step({ player, due, actions }, index) {
    const before = line.slice(0, index);
    const title = button(player ?? due ?? "end", () => onWalk(before), {
      class: "title",
      "data-key": `step ${index}`,
    });
    const choice = (action) =>
      button(action, () => onWalk([...before, action]), {
        "aria-pressed": String(action === line[index]),
        "data-key": `${index} ${action}`,
      });
    const dealt = due && cardOf(path[index + 1]?.board.at(-1) ?? "?");
    return h(
      "li",
      { "aria-current": index === line.length && "step" },
      title,
      actions.map(choice),
      dealt,
    );
  }
  return h("ol", { class: "line", "aria-label": "The line" }, path.map(step));
}

export function cardPicker({ due, board }, onPick) {
  const cards = [..."shdc"].flatMap((suit) => RANKS.map((rank) => rank + suit));
  const choice = (card) => {
    const isOut = board.includes(card);
    const onclick = () => isOut || onPick(card);
    return h("button", { type: "button", "aria-disabled": isOut && "true", onclick }, cardOf(card));
  };
  const deck = withArrowKeys(h("div", { class: "deck" }, cards.map(choice)), RANKS.length);
  return h("div", { class: "card stack" }, h("h2", {}, `Choose the ${due}`), deck);
}
