// The person against an agent.

import { boardFor } from "./boards/index.js";
import { button, h, onKeys, pause, refill } from "./dom.js";
import { errorFor, showError, statusLine } from "./forms.js";
import { signed } from "./numbers.js";
import { adviceTable, moveLog, playerList } from "./panels.js";
import { roomToOpen } from "./room.js";

const AT_ONCE = 2; // frames: the person's own move, and the first answer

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

  // What the board shows, which may be some moves behind the room.
  let frame = first;
  let rewinds = room.snapshot.content.rewinds;
  let isCatchingUp = false;
  let framesInARow = 0;

  const content = () => room.snapshot.content;
  const nextFrame = () => content().frames.find(({ number }) => number > frame.number);

  async function catchUp() {
    if (isCatchingUp) return;
    isCatchingUp = true;
    while (!signal.aborted && (rewinds !== content().rewinds || nextFrame())) {
      if (rewinds !== content().rewinds) {
        rewinds = content().rewinds;
        frame = board.pace ? content().frames[0] : content().frames.at(-1);
        framesInARow = AT_ONCE;
      } else {
        if (framesInARow++ >= AT_ONCE && board.pace) await pause(board.pace);
        frame = nextFrame() ?? frame;
        await board.animate?.(frame, content());
      }
      draw();
    }
    isCatchingUp = false;
    frame = content().frames.at(-1);
    if (!room.isBusy) framesInARow = 0;
    draw();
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

  function buttonsFor({ offer, ending, can_undo }, isIdle) {
    const action = (label, verb, isOn, more) =>
      button(label, () => room.send(verb), { disabled: !(isIdle && isOn), ...more });
    const isPoker = first.board === "poker";
    const isStuck = isIdle && !offer && !ending;
    return [
      isIdle &&
        ending &&
        action(isPoker ? "Next hand" : "Play again", "again", true, {
          class: "primary wide",
          title: "N",
        }),
      isStuck && action("Let it try again", "resume", true, { class: "primary wide" }),
      action("Hint", "hint", offer, { title: "H" }),
      board.hasUndo && action("Undo", "undo", can_undo, { title: "U" }),
      !isPoker && action("Resign", "resign", offer),
      isIdle && ending && first.board === "nogo" && button("Review", review),
      button("Download", () => room.download(), { disabled: !isIdle }),
    ];
  }

  function draw() {
    const { snapshot } = room;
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
    refill(hint, now.advice && adviceTable(now.advice, `Hint from ${now.adviser}`));
    log.show({ ...now, log: moves }, moves.length);
    showError(screen, snapshot.error);
  }

  const ifShown =
    (...labels) =>
    () =>
      [...actions.children].find(({ textContent }) => labels.includes(textContent))?.click();
  onKeys({ h: ifShown("Hint"), u: ifShown("Undo"), n: ifShown("Next hand", "Play again") }, signal);
  room.attach(catchUp);
  return screen;
}
