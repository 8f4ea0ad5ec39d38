// A spot: solving it, and walking its tree.

import { cardOf } from "../boards/cards.js";
import { button, h, refill, refillIfChanged, tabs } from "../dom.js";
import { errorFor, field, select, showError, statusLine } from "../forms.js";
import { amount, percent } from "../numbers.js";
import { closeRoom } from "../room.js";
import { handGrid, handTable, lookOf, MODES } from "./grid.js";
import { cardPicker, lineStrip } from "./line.js";

const TARGETS = { 0.01: "1% of the pot", 0.005: "0.5% of the pot", 0.001: "0.1% of the pot" };
const PLAYERS = { first: "First player", second: "Second player" };

const facts = (pairs) =>
  h(
    "dl",
    {},
    Object.entries(pairs).map(([name, value]) =>
      h("div", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

function spotFacts({ given, memory, equity, solution }) {
  const found = { Memory: `${amount(Math.ceil(memory))} MiB` };
  if (solution) {
    found.Exploitability = percent(solution.exploitability, 2);
    found.Values = solution.values.map((value) => amount(value, 1)).join(" : ");
  } else {
    found["Pot, stack"] = `${amount(given.options.pot)}, ${amount(given.options.stack)}`;
    if (equity) found.Equity = equity.map((share) => percent(share, 1)).join(" : ");
  }
  return facts(found);
}

export function studyScreen(room) {
  const status = statusLine();
  const target = select("target", TARGETS, sessionStorage.target ?? 0.005);
  target.onchange = () => (sessionStorage.target = target.value);
  const heading = h("div", { class: "stack" });
  const actions = h("div", { class: "buttons" });
  const decision = h("div", { class: "stack" });
  const stage = h("section", { class: "stage" });
  const solving = h("div", { class: "solving" }, field("Solve to within", target), actions);
  const side = h(
    "aside",
    { class: "card" },
    heading,
    decision,
    solving,
    status.element,
    errorFor(""),
  );
  const screen = h("div", { class: "room study" }, stage, side);
  let mode = "strategy";
  let chosen = null; // the name of a cell
  let drawn = null; // what the tree was last drawn for

  const walk = (words, player) => room.send("walk", { line: words.join(", "), player });

  async function edit() {
    await closeRoom(room.snapshot.id).catch(() => {});
    location.hash = "#/study";
  }

  function actionBlocks({ strategy }, line) {
    const block = ([action, share]) => {
      const look = lookOf(action, Object.keys(strategy));
      const attributes = {
        ...look,
        type: "button",
        "data-key": `take ${action}`,
        onclick: () => walk([...line, action]),
      };
      return h("button", attributes, h("span", {}, action), h("b", {}, percent(share, 1)));
    };
    return h("div", { class: "blocks" }, Object.entries(strategy).map(block));
  }

  function drawDecision(solution, here) {
    const { classes, hands, range, player, line } = solution;
    const { strategy, value, equity } = range;
    const modes = strategy ? MODES : { value: MODES.value, equity: MODES.equity };
    const shownMode = mode in modes ? mode : "value";
    const present = classes.filter(({ weight }) => weight);
    const group = present.find(({ name }) => name === chosen) ?? present[0];
    const change = (update) => (choice) => {
      update(choice);
      drawTree();
    };
    const bar = h(
      "div",
      { class: "spread" },
      tabs(
        "Show",
        modes,
        shownMode,
        change((choice) => (mode = choice)),
      ),
      tabs("Player", PLAYERS, player, (choice) => walk(line, choice)),
    );
    const grid = handGrid(
      classes,
      shownMode,
      here.pot,
      group?.name,
      change((name) => (chosen = name)),
    );
    refill(stage, lineStrip(solution, walk), bar, grid);
    if (value == null)
      return refill(decision, h("p", { class: "note" }, "A player never comes here."));
    refill(
      decision,
      facts({
        Pot: amount(here.pot),
        "Range’s value": amount(value, 1),
        Equity: percent(equity, 1),
      }),
      strategy && actionBlocks(range, line),
      handTable(group, hands, here.actions),
    );
  }

  function drawTree() {
    const { solution, given } = room.snapshot.content;
    refill(decision);
    if (!solution) {
      const ranges = Object.entries(PLAYERS).map(([name, label]) => [
        h("h2", {}, label),
        h("p", {}, given[name]),
      ]);
      const advice = h("p", { class: "note" }, "The tree is built. Solve it to see the strategy.");
      return refill(stage, h("div", { class: "card stack ranges" }, ranges, advice));
    }
    const here = solution.path.at(-1);
    if (here.player) drawDecision(solution, here);
    else {
      const over = h("p", { class: "note" }, "The betting is over.");
      const rest = here.due ? cardPicker(here, (card) => walk([...solution.line, card])) : over;
      refill(stage, lineStrip(solution, walk), rest);
    }
    const strip = stage.querySelector(".line");
    strip.scrollLeft = strip.scrollWidth;
  }

  room.attach((snapshot) => {
    const { content } = snapshot;
    const { solution } = content;
    const board = solution?.path.at(-1).board ?? content.board;
    const cards = h("h1", { class: "shared" }, board.map(cardOf));
    refill(heading, cards, spotFacts(content));
    const disabled = room.isBusy;
    const solve = () => room.send("solve", { target: target.value });
    refillIfChanged(
      actions,
      content.is_solving && disabled
        ? button("Stop", () => room.stop(), { class: "primary", "data-key": "Solve" })
        : button("Solve", solve, { class: solution ? null : "primary", disabled }),
      solution && button("Download", () => room.download(), { disabled }),
      button(solution ? "Close" : "Edit", edit, { disabled }),
    );
    stage.inert = content.is_solving && disabled;
    const effort =
      solution && `${amount(solution.iterations)} iterations in ${amount(solution.seconds, 1)} s`;
    status.show(snapshot, effort ?? "");
    screen.dataset.state = disabled ? "waiting" : "ready";

    const tree = JSON.stringify([solution?.iterations, solution?.line, solution?.player]);
    if (tree !== drawn) drawTree();
    drawn = tree;
    showError(screen, snapshot.error);
  });
  return screen;
}
