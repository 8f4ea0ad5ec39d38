// The person against an agent.

import { boardFor } from "./boards/index.js";
import { button, h, onKeys, refill } from "./dom.js";
import { errorFor, showError, statusLine } from "./forms.js";
import { signed } from "./numbers.js";
import { adviceTable, moveLog, playerList } from "./panels.js";
import { Reel } from "./reel.js";
import { roomToOpen } from "./room.js";

export function playScreen(room, signal) {
  const first = room.snapshot.content.frames.at(-1);
  const board = boardFor(first, signal, (move) => room.send("move", { move }));
  const status = statusLine();
  const log = moveLog();
  const heading = h("div", { class: "stack" });
  const actions = h("div", { class: "buttons" });
  const hint = h("div");
  const side = h("aside", { class: "card" }, heading, status.element, actions, hint, log.element);
  const stage = h("section", { class: "stage" }, board.element, errorFor(""), board.controls);
  const screen = h("div", { class: `room ${first.board}` }, stage, side);

  const content = () => room.snapshot.content;
  const reel = new Reel(board, content, signal);
  let isHinting = false;

  async function showNews() {
    isHinting &&= room.isBusy;
    await reel.catchUp(draw);
    if (!room.isBusy) reel.rest();
  }

  async function review() {
    const watched = roomToOpen(signal, (snapshot) => {
      status.show(snapshot);
      showError(screen, snapshot.error);
    });
    await room.file().then(
      (file) => watched.upload("watch", file),
      (error) => room.fail(error),
    );
  }

  function ask(verb) {
    room.send(verb);
    isHinting = verb === "hint";
  }

  function buttonsFor({ offer, ending, can_undo }, isIdle) {
    const action = (label, verb, isOn, more) =>
      button(label, () => ask(verb), { disabled: !(isIdle && isOn), "data-key": verb, ...more });
    const main = { class: "primary wide" };
    const isPoker = first.board === "poker";
    const isOver = isIdle && ending;
    return [
      isOver &&
        action(isPoker ? "Next hand" : "Play again", "again", true, { ...main, title: "N" }),
      isIdle && !offer && !ending && action("Let it try again", "resume", true, main),
      isHinting ? button("Stop", () => room.stop()) : action("Hint", "hint", offer, { title: "H" }),
      !isPoker && first.board !== "rps" && action("Undo", "undo", can_undo, { title: "U" }),
      !isPoker && action("Resign", "resign", offer),
      isOver && first.board === "nogo" && button("Review", review),
      button("Download", () => room.download(), { disabled: !isIdle }),
    ];
  }

  function draw() {
    const { snapshot } = room;
    const { frame, isCatchingUp } = reel;
    const now = content();
    const isIdle = !room.isBusy && !isCatchingUp;
    const offer = isIdle ? now.offer : null;
    const ending = isIdle ? now.ending : null;
    const moves = now.log.slice(0, frame.number);
    board.draw(frame, { ...now, offer, log: moves });
    screen.dataset.state = ending ? "over" : offer ? "yours" : "waiting";

    const score = isCatchingUp && now.ending ? now.score - now.won : now.score;
    const total = h("b", { class: "score" }, `${signed(score)} ${now.unit}`.trim());
    const count = `${first.board === "poker" ? "Hand" : "Game"} ${now.games}`;
    refill(
      heading,
      h("h1", {}, now.spec),
      h("p", { class: "spread" }, h("small", {}, `${count}; your score`), total),
      first.board !== "poker" && playerList(now),
    );
    status.show(snapshot, ending ?? (offer ? "Your move" : ""));
    refill(actions, buttonsFor(now, isIdle));
    refill(hint, now.advice && adviceTable(now.advice, `Hint from ${now.advice.adviser}`));
    log.show({ ...now, log: moves }, moves.length);
    showError(screen, snapshot.error);
  }

  const press = (verb) => () => actions.querySelector(`[data-key=${verb}]`)?.click();
  onKeys({ h: press("hint"), u: press("undo"), n: press("again") }, signal);
  room.attach(showNews);
  return screen;
}
