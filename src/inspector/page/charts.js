// The recent ticks, with the newest on the right.
import { element, prepare, swatch } from "./dom.js";
import { amount, count } from "./format.js";

// For each chart, each line's key in a sample, its caption and its colour.
const CHARTS = [
  [["ms", "ms a tick", "#6cb6ff"]],
  [["considered", "considered", "#c9a0ff"], ["hidden", "hidden", "#ffd479"]],
  [["cut", "cut by caps", "#ff9ed2"], ["capped", "views full", "#62dfe6"]],
  [["enters", "enters", "#5fd6a0"], ["exits", "exits", "#ff8f7d"]],
];
const FEWEST_TICKS_ACROSS = 30;
const LABEL_HEIGHT = 16;

export function drawCharts(parent, history) {
  CHARTS.forEach((lines, number) => {
    if (!parent.children[number]) parent.append(element("figure", {}, element("figcaption", {}), element("canvas", {})));
    const [caption, canvas] = parent.children[number].children;
    const latest = (key) => (history.length > 0 ? amount(history[0][key]) : "–");
    caption.replaceChildren(...lines.map(([key, name, colour]) => element("span", {}, swatch(colour), `${latest(key)} ${name}`)));
    drawChart(canvas, lines, history);
  });
}

function drawChart(canvas, lines, history) {
  const context = prepare(canvas);
  const { clientWidth: width, clientHeight: height } = canvas;
  const peak = Math.max(0, ...history.flatMap((sample) => lines.map(([key]) => sample[key])));
  const x = (age) => width * (1 - age / Math.max(history.length - 1, FEWEST_TICKS_ACROSS));
  const y = (value) => height - 1 - (value / (peak || 1)) * (height - LABEL_HEIGHT);
  for (const [key, , colour] of lines) {
    Object.assign(context, { strokeStyle: colour, fillStyle: `${colour}1c`, lineWidth: 1.25, lineJoin: "round" });
    context.beginPath();
    history.forEach((sample, age) => context.lineTo(x(age), y(sample[key])));
    context.stroke();
    context.lineTo(x(history.length - 1), height);
    context.lineTo(width, height);
    context.fill();
    // One tick makes no line.
    if (history.length === 1) context.strokeRect(width - 4, y(history[0][key]) - 1, 2, 1);
  }
  context.fillStyle = "#66728a";
  context.fillText(history.length > 0 ? `peak ${amount(peak)} in ${count(history.length, "tick")}` : "no tick yet", 0, 10, width);
}
