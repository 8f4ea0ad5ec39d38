// The built-in games as the forms offer them: a title, a picture, and the options worth a field.

import { cardOf } from "./boards/cards.js";
import { handOf } from "./boards/rps.js";
import { puyoIcon } from "./boards/puyo-shapes.js";
import { h } from "./dom.js";

const PLAYERS = { label: "Players", choices: ["2", "3", "4", "5", "6"] };
const cards =
  (...names) =>
  () =>
    names.map(cardOf);

export const GAMES = {
  nogo: {
    title: "Hollow NoGo",
    about: "Go without captures. Who cannot move loses.",
    picture: () => ["black", "white"].map((colour) => h("i", { class: `stone ${colour}` })),
    options: {},
  },
  "nolimit-holdem": {
    title: "No-limit hold’em",
    about: "100 big blinds, and any bet.",
    picture: cards("As", "Kh"),
    options: { players: PLAYERS },
  },
  "limit-holdem": {
    title: "Limit hold’em",
    about: "Bets of fixed sizes.",
    picture: cards("Qd", "Jc"),
    options: { players: PLAYERS },
  },
  puyo: {
    title: "Puyo",
    about: "Build a chain, and bury the other side.",
    picture: () => [0, 1, 2, 3].map(puyoIcon),
    options: {
      scoring: { label: "Scoring", choices: ["original", "tsu"] },
      offset: { label: "Chains cancel nuisance", choices: ["no", "yes"] },
      all_clear: { label: "Bonus for an empty field", choices: ["no", "yes"] },
    },
  },
  leduc: {
    title: "Leduc poker",
    about: "Six cards and two rounds. Solved.",
    picture: cards("Ks", "?"),
    options: { players: PLAYERS },
  },
  kuhn: {
    title: "Kuhn poker",
    about: "Three cards and one bet.",
    picture: cards("Q"),
    options: { players: PLAYERS },
  },
  rps: {
    title: "Rock-paper-scissors",
    about: "Against agents that learn your habits.",
    picture: () => ["rock", "paper", "scissors"].map(handOf),
    options: { rounds: { label: "Rounds", usual: "20" } },
  },
};

// With the user's own, which have no options to choose.
export function allGames(menu) {
  const own = menu.own_games.map((spec) => [
    spec,
    { title: spec, about: "A game of your own.", picture: () => h("code", {}, "{ }"), options: {} },
  ]);
  return { ...GAMES, ...Object.fromEntries(own) };
}
