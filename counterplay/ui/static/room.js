// The page's side of a room: it sends requests, and follows the room until its work is done.

import { h, pause } from "./dom.js";

const BETWEEN_POLLS = { play: 0, watch: 120, study: 120 }; // milliseconds

async function respond(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("the server does not answer; is `counterplay ui` still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const request = async (address, options) => (await respond(address, options)).json();
const posting = (fields) => ({ method: "POST", body: JSON.stringify(fields) });

export const closeRoom = (id) => request(`/api/rooms/${id}`, { method: "DELETE" });

export class Room {
  onChange = () => {};
  snapshot = { version: -1, activity: "", content: null, error: null };

  constructor(signal) {
    this.signal = signal;
  }

  static async find(id, signal) {
    const room = new Room(signal);
    room.snapshot = await request(`/api/rooms/${encodeURIComponent(id)}`);
    return room;
  }

  get address() {
    return `/api/rooms/${this.snapshot.id}`;
  }

  get isBusy() {
    return Boolean(this.snapshot.activity);
  }

  // Shows the room as it is, and then after each change.
  attach(onChange) {
    this.onChange = onChange;
    this.#follow(this.snapshot);
    const refresh = () => document.hidden || this.isBusy || this.#follow(request(this.address));
    document.addEventListener("visibilitychange", refresh, { signal: this.signal });
  }

  create(kind, fields) {
    return this.#ask(`/api/new/${kind}`, posting(fields));
  }

  upload(kind, file) {
    const address = `/api/upload/${kind}?name=${encodeURIComponent(file.name)}`;
    return this.#ask(address, { method: "POST", body: file }, "file");
  }

  send(verb, fields = {}) {
    return this.#ask(`${this.address}/${verb}?seen=${this.snapshot.version}`, posting(fields));
  }

  stop() {
    return request(`${this.address}/stop`, posting({})).catch((error) => this.fail(error));
  }

  async file() {
    const response = await respond(`${this.address}/file`);
    const [, name] = response.headers.get("content-disposition").match(/filename="(.*)"/);
    return new File([await response.blob()], name);
  }

  download() {
    h("a", { href: `${this.address}/file`, download: true }).click();
  }

  fail({ message }, field = "") {
    this.#take({ ...this.snapshot, activity: "", error: { field, message } });
  }

  async #ask(address, options, field) {
    if (this.isBusy) return;
    this.#take({ ...this.snapshot, activity: "Sending", note: "", share: null, error: null });
    await this.#follow(request(address, options), field);
  }

  async #follow(first, field) {
    try {
      this.#take(await first);
      while (this.isBusy && !this.signal.aborted) {
        const wait = BETWEEN_POLLS[this.snapshot.kind];
        if (wait) await pause(wait);
        this.#take(await request(`${this.address}?after=${this.snapshot.version}`));
      }
    } catch (error) {
      this.fail(error, field);
    }
  }

  #take(snapshot) {
    this.snapshot = snapshot;
    if (!this.signal.aborted) this.onChange(snapshot);
  }
}

// A room that is yet to open. It has the address at once, so that a reload finds it, and the
// screen as soon as it has something to show.
export function roomToOpen(signal, onChange) {
  const room = new Room(signal);
  const former = location.hash;
  room.onChange = (snapshot) => {
    const own = `#/${snapshot.kind}/${snapshot.id}`;
    const isOpening = snapshot.content || (snapshot.activity && snapshot.activity !== "Sending");
    if (isOpening && location.hash !== own) history.pushState(null, "", own);
    if (!isOpening) history.replaceState(null, "", former);
    if (snapshot.content) dispatchEvent(new HashChangeEvent("hashchange"));
    else onChange(snapshot);
  };
  return room;
}
