// Black's win rate through a game of NoGo, with a mark at each mistake.

import { button, h, svg } from "./dom.js";
import { percent } from "./numbers.js";

const WIDTH = 340;
const HEIGHT = 96;

export const blackRates = (review) =>
  [review.start, ...review.moves].map((at) => at.black_win_rate);

export function winRateGraph(review, length, current, onPick) {
  const rates = blackRates(review);
  const x = (number) => (WIDTH * number) / Math.max(length, 1);
  const y = (rate) => HEIGHT * (1 - rate);
  const line = rates.map((rate, number) => `${x(number)},${y(rate)}`).join(" ");
  const diamond = ({ number }) =>
    svg("path", { class: "mistake", d: `M${x(number)},${y(rates[number]) - 5} l5,5 -5,5 -5,-5 z` });

  function onclick({ clientX, currentTarget }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    onPick(Math.round((length * (clientX - left)) / width));
  }

  const label = `Black's win rate, with ${review.mistakes.length} mistakes`;
  const graph = svg(
    "svg",
    {
      class: "graph",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": label,
      onclick,
    },
    svg("rect", { class: "white", width: x(rates.length - 1), height: HEIGHT }),
    svg("polygon", {
      class: "black",
      points: `0,${HEIGHT} ${line} ${x(rates.length - 1)},${HEIGHT}`,
    }),
    svg("line", { class: "even", x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2 }),
    svg("line", { class: "cursor", x1: x(current), x2: x(current), y2: HEIGHT }),
    review.mistakes.map(diamond),
  );

  const next = review.mistakes.find(({ number }) => number > current) ?? review.mistakes[0];
  const rate = current < rates.length ? `Black ${percent(rates[current])}` : "";
  const jump = next && button("◆ Next mistake", () => onPick(next.number), { class: "quiet" });
  return [h("div", { class: "spread" }, h("h2", {}, `Win rate: ${rate}`), jump), graph];
}
