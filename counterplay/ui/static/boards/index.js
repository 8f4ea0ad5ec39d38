// A board has an `element`, and `draw(frame, context)`. It may also have:
//
//   controls                  an element with which the person moves
//   animate(frame, context)   shows how the frame came about, and returns a promise
//   cancel()                  ends that early
//   pace                      milliseconds between two moves of agents
//
// The context is the room's content. Its `offer` is null unless the person is to move.

import { nogoBoard } from "./nogo.js";
import { pokerBoard } from "./poker.js";
import { puyoBoard } from "./puyo.js";
import { rpsBoard } from "./rps.js";
import { textBoard } from "./text.js";

const BOARDS = {
  nogo: nogoBoard,
  poker: pokerBoard,
  puyo: puyoBoard,
  rps: rpsBoard,
  text: textBoard,
};

// Without `onMove` it is only for looking at.
export const boardFor = (frame, signal, onMove) => BOARDS[frame.board]({ frame, signal, onMove });
