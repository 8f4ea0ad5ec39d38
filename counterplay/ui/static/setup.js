// The forms that begin a game: to play it, or to watch it.

import { h, refill } from "./dom.js";
import {
  errorFor,
  field,
  fileField,
  input,
  optionsOf,
  select,
  showError,
  statusLine,
} from "./forms.js";
import { allGames } from "./games.js";
import { holeEditor } from "./holes.js";
import { request, roomToOpen } from "./room.js";

const byItself = (texts) => Object.fromEntries(texts.map((text) => [text, text]));
const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

function plainOptions(options, onChange) {
  const controls = Object.entries(options).map(([name, { choices, usual }]) =>
    choices ? select(name, byItself(choices)) : input(name, usual, { inputmode: "numeric" }),
  );
  const fields = controls.map((control) => field(options[control.name].label, control));
  return {
    element: h("div", { class: "stack", onchange: onChange }, fields),
    options: () => Object.fromEntries(controls.map(({ name, value }) => [name, value])),
  };
}

// The fields for a game and its options. `onChange` is called when `spec()` has changed.
function gameChooser(menu, first, onChange) {
  const games = allGames(menu);
  const titles = Object.entries(games).map(([name, { title }]) => [name, title]);
  const choice = select("spec", Object.fromEntries(titles), first);
  const place = h("div");
  let editor;

  function showOptions() {
    const { options } = games[choice.value];
    editor = choice.value === "nogo" ? holeEditor(menu, onChange) : plainOptions(options, onChange);
    refill(place, editor.element);
  }

  function spec() {
    const options = Object.entries(editor.options());
    const written = options.map(([name, value]) => `${name}=${quoted(value)}`);
    return options.length ? `${choice.value}:${written.join()}` : choice.value;
  }

  choice.onchange = () => {
    showOptions();
    onChange();
  };
  showOptions();
  return { element: h("div", { class: "stack" }, field("Game", choice), place), spec };
}

// `agents` has the label of each field in which one is chosen. `extra` may add fields of its own.
function gameForm({ menu, signal, query, kind, title, agents, extra, hasSeat }) {
  const status = statusLine();
  const start = h("button", { class: "primary" }, title);
  const choices = Object.keys(agents).map((name) => select(name, {}));
  const seat = select("seat", {});
  const room = roomToOpen(signal, (snapshot) => {
    status.show(snapshot);
    showError(form, snapshot.error);
  });

  let listing = Promise.resolve();
  async function listAgents() {
    const spec = chooser.spec();
    status.show({ activity: "Loading the game, and compiling it if it is new" });
    const address = `/api/agents?spec=${encodeURIComponent(spec)}`;
    const found = await request(address).catch(({ message }) => ({ error: { message } }));
    if (spec !== chooser.spec()) return;
    status.show({});
    showError(form, found.error);
    if (found.error) return;
    for (const choice of choices) {
      const isKept = choice.dataset.isChosen && choice.value in found.agents;
      refill(choice, optionsOf(found.agents, isKept ? choice.value : found.usual));
      choice.onchange = () => (choice.dataset.isChosen = true);
    }
    refill(seat, optionsOf({ ...found.seats }, seat.value));
  }
  const chooser = gameChooser(menu, query.get("game"), () => (listing = listAgents()));

  async function onsubmit(event) {
    event.preventDefault();
    await listing;
    const chosen = [...choices, ...(hasSeat ? [seat] : [])].map(({ name, value }) => [name, value]);
    room.create(kind, { spec: chooser.spec(), ...Object.fromEntries(chosen) });
  }

  const rest = h(
    "div",
    { class: "stack" },
    choices.map((choice) => field(agents[choice.name], choice)),
    hasSeat && field("You begin as", seat, "Seats change after each game."),
    start,
    status.element,
    errorFor(""),
    extra?.(room),
  );
  const columns = h("div", { class: "columns card" }, chooser.element, rest);
  const form = h("form", { class: "narrow", onsubmit }, h("h1", {}, title), columns);
  listing = listAgents();
  return form;
}

export function playForm(menu, signal, query) {
  const agents = { opponent: "Against" };
  return gameForm({ menu, signal, query, agents, kind: "play", title: "Play", hasSeat: true });
}

export function watchForm(menu, signal, query) {
  const agents = { first: "One agent", second: "The other" };
  const extra = (room) => [
    h("hr"),
    fileField(
      "Or open a NoGo game (SGF) or hold’em hands (PHH)",
      menu.uploads.watch,
      room,
      "watch",
    ),
  ];
  return gameForm({ menu, signal, query, agents, extra, kind: "watch", title: "Watch" });
}
