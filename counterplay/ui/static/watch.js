// Stepping through a game.

import { boardFor } from "./boards/index.js";
import { button, h, onKeys, pause, refill, refillIfChanged } from "./dom.js";
import { errorFor, field, input, showError, statusLine } from "./forms.js";
import { winRateGraph } from "./graph.js";
import { percent } from "./numbers.js";
import { adviceTable, moveLog, playerList } from "./panels.js";

const BETWEEN_MOVES = 700; // milliseconds

function mistakeNote({ played, better, cost, proven }) {
  const loss = proven ? "It throws away a proven win" : `It costs ${percent(cost)}`;
  return h(
    "p",
    { class: "note mistake" },
    `◆ ${played} is a mistake. ${loss}; ${better} was better.`,
  );
}

export function watchScreen(room, signal) {
  const content = () => room.snapshot.content;
  const last = () => content().frames.length - 1;
  const place = `move of ${room.snapshot.id}`;
  let game = content().number;
  let current = Math.min(Number(sessionStorage[place] ?? 0), last());
  let run = null; // a token, while the game plays by itself
  let board, boardSpec;

  const status = statusLine();
  const log = moveLog(go);
  const boardPlace = h("div", { class: "board-place" });
  const heading = h("div", { class: "stack" });
  const actions = h("div", { class: "buttons" });
  const graph = h("div");
  const opinions = h("div", { class: "stack" });
  const steps = h("div", { class: "buttons" });
  const slider = h("input", {
    type: "range",
    min: 0,
    "aria-label": "Move",
    oninput: () => go(slider.valueAsNumber),
  });
  const counter = h("output");
  const number = input("number", game, { type: "number", min: 1, onchange: choose });
  const numberField = field("Game in the file", number);

  const stepper = h("div", { class: "stepper" }, steps, slider, counter);
  const stage = h("section", { class: "stage" }, boardPlace, stepper, errorFor(""));
  const parts = [heading, numberField, status.element, graph, opinions, log.element, actions];
  const screen = h(
    "div",
    { class: `room watching ${content().frames[0].board}` },
    stage,
    h("aside", { class: "card" }, parts),
  );

  async function whenIdle(verb, fields) {
    if (room.isBusy) await room.stop();
    while (room.isBusy && !signal.aborted) await pause(50);
    room.send(verb, fields);
  }

  function choose() {
    whenIdle("choose", { number: number.value });
    number.blur();
  }

  function show(move) {
    current = sessionStorage[place] = Math.max(0, Math.min(move, last()));
    draw();
  }

  function go(move) {
    run = null;
    board.cancel?.();
    show(move);
  }

  async function forward() {
    if (current === last()) return;
    const animation = board.animate?.(content().frames[current + 1], content());
    show(current + 1);
    await animation;
    draw();
  }

  async function playOrPause() {
    if (run) return go(current);
    const own = (run = {});
    show(current === last() ? 0 : current);
    await pause(BETWEEN_MOVES);
    while (run === own && !signal.aborted) {
      const isMoreComing = room.isBusy && !content().ending;
      if (current === last() && !isMoreComing) return go(current);
      await forward();
      await pause(BETWEEN_MOVES);
    }
  }

  function step() {
    run = null;
    forward();
  }

  function opinionsOn(now, mistake) {
    const played = (seat) => now.log[current - 1].moves.find((move) => move.seat === seat).name;
    const whose = ({ adviser, seat }) => (now.file ? `${adviser} as ` : "") + now.players[seat];
    const tables = (now.advice[current] ?? []).map((advice) =>
      adviceTable(advice, `Move ${current}: ${whose(advice)}`, played(advice.seat)),
    );
    const notes = [
      now.comments[current],
      ...(current === last() ? [now.ending, ...now.remarks] : []),
    ];
    const isUnknown = now.advice[current]?.length === 0;
    return [
      mistake && mistakeNote(mistake),
      tables,
      isUnknown && h("small", {}, "The file does not tell this player’s cards."),
      notes.filter(Boolean).map((note) => h("p", { class: "note" }, note)),
    ];
  }

  function draw() {
    const now = content();
    const mistakes = now.review?.mistakes ?? [];
    const mistake = mistakes.find(({ number }) => number === current);
    if (boardSpec !== now.spec) {
      boardSpec = now.spec;
      board = boardFor(now.frames[0], signal);
      refill(boardPlace, board.element);
    }
    board.draw(now.frames[current], {
      ...now,
      log: now.log.slice(0, current),
      advice: null,
      mistake,
    });
    screen.dataset.state = room.isBusy ? "waiting" : "ready";

    const isPoker = now.frames[0].board === "poker";
    const source = now.file && h("small", {}, now.spec);
    refill(heading, h("h1", {}, now.file ?? now.spec), source, !isPoker && playerList(now));
    numberField.hidden = now.games === 1;
    numberField.querySelector("span").textContent = `Game in the file, from 1 to ${now.games}`;
    number.max = now.games;
    status.show(room.snapshot);
    refill(graph, now.review && winRateGraph(now.review, last(), current, go));
    refill(opinions, opinionsOn(now, mistake));
    log.show(now, current, Object.fromEntries(mistakes.map(({ number }) => [number, "◆"])));
    refillIfChanged(
      actions,
      !now.file && button("Another game", () => whenIdle("again")),
      button("Download", () => room.download(), { disabled: room.isBusy && !now.ending }),
      room.isBusy && button("Stop", () => room.stop()),
      !room.isBusy && !now.is_done && button("Go on", () => room.send("resume")),
    );

    const stepButton = (sign, label, onclick) =>
      button(sign, onclick, { "aria-label": label, title: label });
    refillIfChanged(
      steps,
      stepButton("«", "First move", () => go(0)),
      stepButton("‹", "Back", () => go(current - 1)),
      button(run ? "Pause" : "Play", playOrPause, { class: "primary", "data-key": "run" }),
      stepButton("›", "Forward", step),
      stepButton("»", "Last move", () => go(last())),
    );
    slider.max = last();
    slider.value = current;
    counter.value = `${current} / ${last()}`;
    showError(screen, room.snapshot.error);
  }

  onKeys(
    {
      ArrowLeft: () => go(current - 1),
      ArrowRight: step,
      Home: () => go(0),
      End: () => go(last()),
      " ": playOrPause,
    },
    signal,
  );
  const isNew = !(place in sessionStorage);
  room.attach(() => {
    const isAnother = game !== content().number;
    game = content().number;
    show(isAnother ? 0 : current);
    if (isAnother && !content().file && !run) playOrPause();
  });
  if (isNew && !content().file) playOrPause();
  return screen;
}
