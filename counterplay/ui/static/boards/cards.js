// A card from its name, such as "As", or "Q" in a game without suits, or "?" if it is face down.

import { h } from "../dom.js";

const SUITS = { s: ["♠", "spades"], h: ["♥", "hearts"], d: ["♦", "diamonds"], c: ["♣", "clubs"] };

export function cardOf(name) {
  if (name === "?")
    return h("span", { class: "playing back", role: "img", "aria-label": "face down" });
  const [rank, letter] = name;
  const [sign, suit] = SUITS[letter] ?? [];
  const label = suit ? `${rank} of ${suit}` : rank;
  return h(
    "span",
    { class: `playing ${suit ?? ""}`, role: "img", "aria-label": label },
    h("b", {}, rank),
    sign && h("i", {}, `${sign}\uFE0E`), // as text, and not as an emoji
  );
}
