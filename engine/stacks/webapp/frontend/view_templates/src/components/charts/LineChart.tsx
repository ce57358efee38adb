import { useId } from "react";
import { Axes, ChartFrame, type ChartProps, formatPlain, type Point } from "./frame";

const MOST_DOTS = 16;

export function LineChart({ title, data, format = formatPlain }: ChartProps) {
  return (
    <ChartFrame title={title} data={data}>
      {(points) => (
        <Axes points={points} format={format}>
          {(y) => <Line points={points} y={y} />}
        </Axes>
      )}
    </ChartFrame>
  );
}

function Line({ points, y }: { points: Point[]; y: (value: number) => number }) {
  const fade = useId();
  const step = 100 / points.length;
  const places = points.map((point, index) => [(index + 0.5) * step, y(point.value)]);
  // Level at each point, so that the curve never swings past a value.
  const line = places
    .map(([left, top], index) => {
      if (index === 0) return `M${left},${top}`;
      const middle = left - step / 2;
      return `C${middle},${places[index - 1][1]} ${middle},${top} ${left},${top}`;
    })
    .join("");
  return (
    <>
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        className="absolute inset-0 size-full overflow-visible text-accent"
      >
        <linearGradient id={fade} x2="0" y2="1">
          <stop stopColor="currentColor" stopOpacity={0.25} />
          <stop offset="1" stopColor="currentColor" stopOpacity={0.02} />
        </linearGradient>
        <path d={`${line}V${y(0)}H${step / 2}Z`} fill={`url(#${fade})`} />
        <path
          d={line}
          fill="none"
          stroke="currentColor"
          strokeWidth={2.25}
          vectorEffect="non-scaling-stroke"
        />
      </svg>
      {places.length <= MOST_DOTS &&
        places.map(([left, top]) => (
          <span
            key={left}
            className="absolute size-2.5 -translate-1/2 rounded-full border-2 border-accent bg-surface"
            style={{ left: `${left}%`, top: `${top}%` }}
          />
        ))}
    </>
  );
}
