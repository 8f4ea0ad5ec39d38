// The frame that a board shows. Agents move faster than the eye, so it may be behind the room.

import { pause } from "./dom.js";

const AT_ONCE = 2; // frames: the person's own move, and the first answer

export class Reel {
  isCatchingUp = false;
  #inARow = 0; // the frames shown since the person last had a say

  // `content` is a function that gives the room's latest.
  constructor(board, content, signal) {
    Object.assign(this, { board, content, signal });
    this.frame = content().frames.at(-1);
    this.rewinds = content().rewinds;
  }

  get #next() {
    return this.content().frames.find(({ number }) => number > this.frame.number);
  }

  get #isRewound() {
    return this.rewinds !== this.content().rewinds;
  }

  async catchUp(draw) {
    if (this.isCatchingUp) return;
    this.isCatchingUp = true;
    while (!this.signal.aborted && (this.#isRewound || this.#next)) {
      if (this.#isRewound) this.#rewind();
      else await this.#advance();
      draw();
    }
    this.isCatchingUp = false;
    this.frame = this.content().frames.at(-1);
    draw();
  }

  // The person has a say again.
  rest() {
    if (!this.isCatchingUp) this.#inARow = 0;
  }

  // After an undo or a new deal. In poker, others may have acted before the person.
  #rewind() {
    const { frames, rewinds } = this.content();
    this.rewinds = rewinds;
    this.frame = frames.at(this.frame.board === "poker" ? 0 : -1);
    this.#inARow = AT_ONCE;
  }

  async #advance() {
    const { pace } = this.board;
    if (pace && this.#inARow++ >= AT_ONCE) await pause(pace);
    this.frame = this.#next ?? this.frame;
    await this.board.animate?.(this.frame, this.content());
  }
}
