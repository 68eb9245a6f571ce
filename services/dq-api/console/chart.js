// A line chart of one metric, in which each point is a link to its batch.

import { card, empty, figure, fill, href } from "./parts.js";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [340, 130, 48, 12, 10, 22];

const s = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function chart(title, batches, stage, name) {
  const points = batches
    .map(({ batch_date, stages }) => ({
      batch_date,
      value: stages[stage]?.metrics[name],
      anomaly: stages[stage]?.anomalies[name],
    }))
    .filter((point) => point.value != null)
    .reverse();
  if (!points.length) return card(title, empty("No values yet."));

  const highest = Math.max(...points.map((point) => point.value)) || 1;
  const x = (place) => LEFT + (WIDTH - LEFT - RIGHT) * (points.length > 1 ? place / (points.length - 1) : 0.5);
  const y = (value) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - value / highest);
  const rule = (value) => [
    s("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: y(value), y2: y(value) }),
    s("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, figure(name, value)),
  ];
  const dot = ({ batch_date, value, anomaly }, place) => {
    const text = `${batch_date}: ${anomaly ?? figure(name, value)}`;
    const circle = s("circle", { cx: x(place), cy: y(value), r: 3, class: anomaly && "odd" });
    return s("a", { href: href("batch", { batch_date }), "aria-label": text }, s("title", {}, text), circle);
  };
  return card(
    `${title}: ${figure(name, points.at(-1).value)}`,
    s(
      "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": title },
      [0, highest].map(rule),
      points.length > 1 && s("text", { x: LEFT, y: HEIGHT - 4 }, points[0].batch_date),
      s("text", { x: WIDTH - RIGHT, y: HEIGHT - 4, "text-anchor": "end" }, points.at(-1).batch_date),
      s("polyline", { points: points.map((point, place) => `${x(place)},${y(point.value)}`).join(" ") }),
      points.map(dot),
    ),
  );
}
