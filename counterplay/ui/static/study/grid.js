// The 13x13 grid of starting hands, and the table of the hands in one cell.

import { cardOf } from "../boards/cards.js";
import { h, withArrowKeys } from "../dom.js";
import { amount, percent } from "../numbers.js";

const SIDE = 13;
export const MODES = { strategy: "Strategy", value: "Value", equity: "Equity" };

// The attributes that give an action its colour and its pattern. Bets darken as they grow.
export function lookOf(action, actions) {
  const [verb] = action.split(" ");
  const bets = actions.filter((name) => /^(bet|raise)/.test(name));
  if (!bets.includes(action)) return { class: `does ${verb}`, style: {} };
  const size = bets.indexOf(action);
  return {
    class: `does raise size-${size % 3}`,
    style: { "--depth": bets.length > 1 ? size / (bets.length - 1) : 0.3 },
  };
}

export function strategyBar(strategy) {
  const actions = Object.keys(strategy);
  const part = (action) => {
    const look = lookOf(action, actions);
    return h("i", { ...look, style: { ...look.style, width: percent(strategy[action], 2) } });
  };
  return h("span", { class: "strategy" }, actions.map(part));
}

const valueText = (value, digits) => (value == null ? "–" : amount(value, digits));
const equityText = (equity) => (equity == null ? "–" : percent(equity));

function describe({ name, strategy, value, equity, weight }) {
  if (!weight) return `${name}, not in the range`;
  const actions = Object.entries(strategy ?? {}).map(
    ([action, share]) => `${action} ${percent(share)}`,
  );
  return [name, ...actions, `value ${valueText(value)}`, `equity ${equityText(equity)}`].join(", ");
}

export function handGrid(classes, mode, pot, chosen, onPick) {
  const mostValue = Math.max(...classes.map(({ value }) => value ?? 0), pot);
  const digits = mostValue < 100 ? 1 : 0;

  function contents({ strategy, value, equity }) {
    if (mode === "strategy") {
      const [action, share] = Object.entries(strategy).reduce((a, b) => (b[1] > a[1] ? b : a));
      return [strategyBar(strategy), `${action[0].toUpperCase()} ${percent(share)}`];
    }
    const heat = mode === "value" ? Math.max(value, 0) / mostValue : (equity ?? 0);
    const text = mode === "value" ? valueText(value, digits) : equityText(equity);
    return [h("span", { class: "heat", style: { "--heat": heat } }), text];
  }

  function cell(group) {
    const [fill, text] = group.weight ? contents(group) : [];
    const attributes = {
      type: "button",
      class: group.weight ? "cell" : "cell absent",
      style: { "--present": percent(group.present, 1) },
      title: describe(group),
      "aria-label": describe(group),
      "aria-pressed": String(group.name === chosen),
      "data-key": group.name,
      onclick: () => onPick(group.name),
    };
    return h("button", attributes, fill, h("b", {}, group.name), text && h("small", {}, text));
  }
  const grid = h(
    "div",
    { class: `grid ${mode}`, role: "group", "aria-label": "Starting hands" },
    classes.map(cell),
  );
  return withArrowKeys(grid, SIDE);
}

export function handTable(group, hands, actions) {
  const acting = group.strategy ? actions : [];
  const decision = ({ strategy, action_values }, action) =>
    h("td", {}, percent(strategy[action]), h("small", {}, valueText(action_values[action], 1)));
  const row = (name) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, cardOf(name.slice(0, 2)), cardOf(name.slice(2))),
      acting.map((action) => decision(hands[name], action)),
      h("td", {}, valueText(hands[name].value, 1)),
      h("td", {}, equityText(hands[name].equity)),
    );
  const headings = ["hand", ...acting, "value", "equity"].map((text) =>
    h("th", { scope: "col" }, text),
  );
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, headings)),
    h("tbody", {}, group.hands.map(row)),
  );
  return [
    h("h2", {}, group.name),
    h("div", { class: "hands", tabindex: 0 }, table),
    acting.length > 0 && h("small", {}, "Under each action’s share is its value, in chips."),
  ];
}
