// A figure over dates. It is one stop for Tab, and the arrow keys move through its points.

import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { go } from "../address";
import { day, NONE } from "../language/format";
import { language, t } from "../language/language";

const HEIGHT = 160;
const DAY_SECONDS = 86_400;
const PIXELS_PER_DATE = 80;

export interface Point {
  date: string;
  value: number;
}

interface Props {
  title: string;
  /** Oldest first, with each date once. */
  points: Point[];
  format: (value: number) => string;
  /** The address that a point opens. */
  opens?: (date: string) => string;
}

export function Chart({ title, points, format, opens }: Props): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [chosen, setChosen] = useState<number>();
  const place = Math.min(chosen ?? points.length, points.length - 1);
  const point = points[place];
  const drawing = JSON.stringify([points, language]);

  // Equal points come in a new array each time.
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) {
      return;
    }
    const chart = draw(element, points, format, setChosen);
    chart.over.addEventListener("click", (event) => {
      const clicked = points[chart.posToIdx(event.clientX - chart.over.getBoundingClientRect().left)];
      if (clicked && opens) {
        go(opens(clicked.date));
      }
    });
    const resizing = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    plot.current = chart;
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, [drawing]);

  const onKeyDown = (event: KeyboardEvent) => {
    const moves: Record<string, number> = {
      ArrowLeft: place - 1,
      ArrowRight: place + 1,
      Home: 0,
      End: points.length - 1,
    };
    const next = points[moves[event.key] ?? -1];
    if (next) {
      event.preventDefault();
      plot.current?.setCursor({ left: plot.current.valToPos(secondsOf(next), "x"), top: 0 });
    } else if (event.key === "Enter" && point && opens) {
      go(opens(point.date));
    }
  };
  return (
    <figure class={opens ? "chart opens" : "chart"}>
      <figcaption>
        <span>{title}</span> <strong>{point ? format(point.value) : NONE}</strong>{" "}
        <span class="soft">{point && day(point.date)}</span>
      </figcaption>
      {point ? (
        <div
          ref={frame}
          class="plot"
          role="slider"
          tabIndex={0}
          aria-label={title}
          aria-valuemin={0}
          aria-valuemax={points.length - 1}
          aria-valuenow={place}
          aria-valuetext={`${day(point.date)}: ${format(point.value)}`}
          onKeyDown={onKeyDown}
        />
      ) : (
        <div class="empty">{t("No figure yet.", "아직 값이 없습니다.")}</div>
      )}
    </figure>
  );
}

const secondsOf = (point: Point): number => Date.parse(point.date) / 1000;

function draw(
  element: HTMLElement,
  points: Point[],
  format: Props["format"],
  onChoose: (place?: number) => void,
): uPlot {
  const { color, borderTopColor, accentColor, fontFamily } = getComputedStyle(element);
  const axis = { stroke: color, font: `12px ${fontFamily}`, ticks: { show: false } };
  const times = points.map(secondsOf);
  const dateAt = (time: number) => day(points[times.indexOf(time)]?.date ?? "", "none");
  const options: uPlot.Options = {
    width: element.clientWidth,
    height: HEIGHT,
    padding: [10, 28, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false, click: () => {} } },
    scales: { x: { time: false, range: (_, first, last) => [first - DAY_SECONDS / 2, last + DAY_SECONDS / 2] } },
    axes: [
      {
        ...axis,
        size: 28,
        grid: { show: false },
        splits: (chart) => spacedOut(chart, times),
        values: (_, splits) => splits.map(dateAt),
      },
      { ...axis, size: 70, grid: { stroke: borderTopColor, width: 1 }, values: (_, splits) => splits.map(format) },
    ],
    series: [{}, { stroke: accentColor, width: 2, points: { show: true, size: 6, fill: accentColor } }],
    hooks: { setCursor: [(chart) => onChoose(chart.cursor.idx ?? undefined)] },
  };
  return new uPlot(options, [times, points.map((point) => point.value)], element);
}

/** As many of the dates as there is room to name. */
function spacedOut(chart: uPlot, times: number[]): number[] {
  const { min = 0, max = 0 } = chart.scales.x ?? {};
  const least = ((Number(max) - Number(min)) * PIXELS_PER_DATE) / chart.width;
  const named: number[] = [];
  for (const time of times.toReversed()) {
    if ((named[0] ?? Number.POSITIVE_INFINITY) - time >= least) {
      named.unshift(time);
    }
  }
  return named;
}
