// The address after # names the screen: #/play is a form, and #/play/ID an open room.

import { h } from "./dom.js";
import { errorFor, showError, statusLine } from "./forms.js";
import { homeScreen } from "./home.js";
import { playScreen } from "./play.js";
import { request, Room } from "./room.js";
import { playForm, watchForm } from "./setup.js";
import { studyForm } from "./study/form.js";
import { studyScreen } from "./study/screen.js";
import { watchScreen } from "./watch.js";

const FORMS = { play: playForm, watch: watchForm, study: studyForm };
const ROOMS = { play: playScreen, watch: watchScreen, study: studyScreen };

let visit = new AbortController(); // aborted when the screen is left

async function screenAt(hash, signal) {
  const [path, query] = hash.split("?");
  const [, section, id] = path.split("/");
  if (id) {
    const room = await Room.find(id, signal);
    return room.snapshot.content ? ROOMS[room.snapshot.kind](room, signal) : openingScreen(room);
  }
  const screen = Object.hasOwn(FORMS, section) ? FORMS[section] : homeScreen;
  return screen(await request("/api/menu"), signal, new URLSearchParams(query));
}

function openingScreen(room) {
  const status = statusLine();
  const screen = h("section", { class: "narrow card" }, status.element, errorFor(""));
  room.attach((snapshot) => {
    if (snapshot.content) navigate();
    status.show(snapshot);
    showError(screen, snapshot.error);
  });
  return screen;
}

function lostScreen(error) {
  const message = h("p", { class: "error", role: "alert" }, error.message);
  const link = h("a", { href: "#/" }, "To the start page");
  return h("section", { class: "narrow card" }, h("h1", {}, "Nothing here"), message, link);
}

async function navigate() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = location.hash.startsWith(link.hash) ? "page" : null;
  }
  const screen = await screenAt(location.hash, signal).catch(lostScreen);
  if (!signal.aborted) document.querySelector("main").replaceChildren(screen);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = localStorage.theme = theme;
}

document.getElementById("theme").onclick = () => {
  const systems = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((localStorage.theme ?? systems) === "dark" ? "light" : "dark");
};
if (localStorage.theme) setTheme(localStorage.theme);
addEventListener("hashchange", navigate);
navigate();
