// A poker table for two to six, with the person at the bottom.

import { button, h, onKeys, refill } from "../dom.js";
import { amount, signed } from "../numbers.js";
import { cardOf } from "./cards.js";

// By the number of seats: where each is, in shares of the table's width and height, clockwise.
const PLACES = {
  2: [
    [50, 86],
    [50, 14],
  ],
  3: [
    [50, 86],
    [13, 24],
    [87, 24],
  ],
  4: [
    [50, 86],
    [13, 26],
    [50, 14],
    [87, 26],
  ],
  5: [
    [50, 86],
    [13, 73],
    [24, 15],
    [76, 15],
    [87, 73],
  ],
  6: [
    [50, 86],
    [13, 73],
    [13, 26],
    [50, 14],
    [87, 26],
    [87, 73],
  ],
};
const TOWARDS_MIDDLE = 0.52; // how far a seat's bet lies

const at = ([x, y]) => ({ left: `${x}%`, top: `${y}%` });
const capital = (text) => text[0].toUpperCase() + text.slice(1);

function seatOf(seat, name, said, place) {
  let chips = seat.left == null ? "" : seat.left ? amount(seat.left) : "all-in";
  if (seat.gain != null) chips = signed(seat.gain);
  const classes = [
    "seat",
    seat.folded && "folded",
    seat.to_move && "to-move",
    seat.gain > 0 && "winner",
  ];
  const plate = h(
    "div",
    { class: "plate" },
    h("strong", { title: name }, seat.to_move && "▸ ", name),
    chips && h("span", {}, chips),
    seat.has_button && h("i", { class: "dealer", title: "the button" }, "D"),
  );
  const status = seat.folded ? "folded" : seat.gain != null ? seat.holds : (said ?? seat.holds);
  return h(
    "div",
    { class: classes.filter(Boolean).join(" "), style: at(place) },
    h("div", { class: "held" }, seat.cards.map(cardOf)),
    plate,
    h("small", {}, status ?? ""),
  );
}

function betOf({ bet }, place) {
  const inward = place.map((share) => share + (50 - share) * TOWARDS_MIDDLE);
  return bet > 0 && h("span", { class: "bet", style: at(inward) }, amount(bet));
}

function sizer({ verb, least, most, presets }, onMove) {
  // The slider is finer at small sizes, where most bets are.
  const chipsAt = (share) => Math.round(least * (most / least) ** share);
  const shareOf = (chips) => Math.log(chips / least) / Math.log(most / least) || 0;
  const slider = h("input", { type: "range", min: 0, max: 1, step: 0.005, "aria-label": "Size" });
  const typed = h("input", {
    type: "number",
    name: "amount",
    min: least,
    max: most,
    "aria-label": "Chips",
  });
  const confirm = h("button", { class: "primary", "data-key": "raise", title: "R" });

  function set(chips, source) {
    if (source !== typed) typed.value = chips;
    if (source !== slider) slider.value = shareOf(chips);
    slider.ariaValueText = `${chips} chips`;
    const words = verb === "bet" ? "Bet" : "Raise to";
    confirm.textContent = `${chips === most ? "All-in" : words} ${chips || 0}`;
  }

  slider.oninput = () => set(chipsAt(slider.valueAsNumber), slider);
  typed.oninput = () => set(typed.valueAsNumber, typed);
  set(least);
  const sizes = presets.map(([label, chips]) =>
    button(label, () => set(chips), { class: "small" }),
  );
  const fields = [
    h("div", { class: "buttons" }, sizes),
    h("div", { class: "slide" }, slider, typed),
  ];
  return { fields, confirm, submit: () => onMove(`${verb} ${typed.value}`) };
}

function actionsFor({ moves, sizing }, onMove) {
  const sized = sizing && sizer(sizing, onMove);
  const plain = moves.map((name) => {
    const key = name === "fold" ? "fold" : /^(check|call)/.test(name) ? "call" : "raise";
    return button(capital(name), () => onMove(name), {
      "data-key": key,
      title: key[0].toUpperCase(),
    });
  });

  function onsubmit(event) {
    event.preventDefault();
    sized.submit();
  }
  const row = h("div", { class: "buttons decisions" }, plain, sized?.confirm);
  return h("form", { class: "stack", novalidate: true, onsubmit }, sized?.fields, row);
}

export function pokerBoard({ signal, onMove }) {
  const element = h("div", { class: "table" });
  const controls = h("div", { class: "betting" });
  let drawnTurn = null; // for which the controls are, since drawing them again would lose the size

  function draw({ seats, cards, pot, number }, { players, seat: own = 0, offer, log, rewinds }) {
    const thisRound = log.filter(({ board }) => board.length === cards.length);
    const said = Object.fromEntries(thisRound.map(({ moves: [move] }) => [move.seat, move.name]));
    const placeOf = (seat) => PLACES[seats.length][(seat - own + seats.length) % seats.length];
    const middle = h(
      "div",
      { class: "middle" },
      h("div", { class: "shared" }, cards.map(cardOf)),
      h("b", {}, `Pot ${amount(pot)}`),
    );
    refill(
      element,
      h("div", { class: "felt" }),
      middle,
      seats.map((seat, index) => [
        seatOf(seat, players[index], said[index], placeOf(index)),
        betOf(seat, placeOf(index)),
      ]),
    );

    const turn = `${rewinds} ${number}`;
    if (offer && turn !== drawnTurn) {
      drawnTurn = turn;
      refill(controls, actionsFor(offer, onMove));
    }
    controls.hidden = turn !== drawnTurn;
  }

  const press = (key) => () =>
    controls.hidden || controls.querySelector(`[data-key=${key}]`)?.click();
  if (onMove) onKeys({ f: press("fold"), c: press("call"), r: press("raise") }, signal);
  return { element, controls, draw, pace: 450 };
}
