// The form that describes a spot.

import { h } from "../dom.js";
import { errorFor, field, fileField, input, select, showError, statusLine } from "../forms.js";
import { roomToOpen } from "../room.js";

const EXAMPLE = {
  board: "Qs Jh 2h 8d",
  first: "22+, A2s+, K9s+, Q9s+, J9s+, T8s+, 97s+, 87s, 76s, 65s, ATo+, KJo+, QJo",
  second:
    "TT-22, AJs-A2s, K6s+, Q8s+, J8s+, T8s+, 97s+, 86s+, 75s+, 65s, 54s, AQo-A9o, KTo+, QTo+, JTo",
  pot: "180",
  stack: "910",
  flop: "50%",
  turn: "33%, 75%",
  river: "75%",
  raises: "3x",
  bits: "32",
};

export function studyForm(menu, signal) {
  const values = { ...EXAMPLE, ...JSON.parse(sessionStorage.spot ?? "{}") };
  const status = statusLine();
  const room = roomToOpen(signal, (snapshot) => {
    status.show(snapshot);
    showError(form, snapshot.error);
  });

  function onsubmit(event) {
    event.preventDefault();
    const { file, ...fields } = Object.fromEntries(new FormData(form));
    sessionStorage.spot = JSON.stringify(fields);
    room.create("study", fields);
  }

  const line = (label, name, help) => field(label, input(name, values[name]), help);
  const range = (label, name, help) =>
    field(label, h("textarea", { name, rows: 3, spellcheck: "false" }, values[name]), help);
  const row = (...fields) => h("div", { class: "row" }, fields);

  const hands = h(
    "div",
    { class: "stack" },
    line("Board", "board", "Three to five cards."),
    range("Range of the player who acts first", "first", "Such as QQ+, AKs, A5s:0.5; or any."),
    range("Range of the second player", "second"),
    row(line("Pot", "pot"), line("Stack of each", "stack")),
  );
  const tree = h(
    "div",
    { class: "stack" },
    row(line("Flop bets", "flop"), line("Turn bets", "turn"), line("River bets", "river")),
    line("Raises", "raises", "Sizes are such as 33%, allin, and for raises 2.5x."),
    field(
      "Storage",
      select("bits", { 32: "32 bits", 16: "16 bits, in half the memory" }, values.bits),
    ),
    h("button", { class: "primary" }, "Build the tree"),
    status.element,
    errorFor(""),
    h("hr"),
    fileField("Or open a saved solution", menu.uploads.study, room, "study"),
  );
  const columns = h("div", { class: "columns card" }, hands, tree);
  const form = h("form", { class: "narrow", onsubmit }, h("h1", {}, "Study a spot"), columns);
  return form;
}
