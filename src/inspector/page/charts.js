// The recent ticks, with the newest on the right.
import { prepare } from "./map.js";
import { element, swatch } from "./panels.js";

const CHARTS = [
  [["ms", "ms a tick", "#6cb6ff"]],
  [["considered", "considered", "#c9a0ff"], ["hidden", "hidden", "#ffd479"]],
  [["enters", "enters", "#5fd6a0"], ["exits", "exits", "#ff8f7d"]],
];
const format = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });

export function drawCharts(parent, history) {
  CHARTS.forEach((series, number) => {
    const figure = parent.children[number] ?? parent.appendChild(element("figure", {}, element("figcaption", {}), element("canvas", {})));
    const [caption, canvas] = figure.children;
    caption.replaceChildren(...series.map(([key, name, colour]) => element("span", {}, swatch(colour), `${format(history[0]?.[key] ?? 0)} ${name}`)));

    const [context, { clientWidth, clientHeight }] = [prepare(canvas), canvas];
    const most = Math.max(0, ...history.flatMap((sample) => series.map(([key]) => sample[key])));
    const x = (age) => clientWidth * (1 - age / Math.max(history.length - 1, 30));
    for (const [key, , colour] of series) {
      context.beginPath();
      history.forEach((sample, age) => context.lineTo(x(age), clientHeight - 1 - (sample[key] / (most || 1)) * (clientHeight - 16)));
      Object.assign(context, { strokeStyle: colour, fillStyle: `${colour}1c`, lineWidth: 1.25, lineJoin: "round" }).stroke();
      context.lineTo(x(history.length - 1), clientHeight);
      context.lineTo(clientWidth, clientHeight);
      context.fill();
    }
    Object.assign(context, { fillStyle: "#66728a" }).fillText(`peak ${format(most)} in the last ${history.length} ticks`, 0, 10);
  });
}
