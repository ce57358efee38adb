import {
  ChartFrame,
  type ChartProps,
  type Format,
  formatPlain,
  type Point,
  readable,
} from "./frame";

export function DonutChart({ title, data, format = formatPlain, summed = true }: ChartProps) {
  return (
    <ChartFrame title={title} data={data}>
      {(points) => <Donut points={points} format={format} summed={summed} />}
    </ChartFrame>
  );
}

function Donut({ points, format, summed }: { points: Point[]; format: Format; summed: boolean }) {
  const sizes = points.map((point) => Math.max(point.value, 0));
  const shares = sizes.map((size) => (100 * size) / (sum(sizes) || 1));
  const gap = shares.includes(100) ? 0 : 0.8;
  const colors = points.map(
    ({ color }, index) =>
      color ??
      `oklch(from var(--color-accent) ${index % 2 ? 0.74 : 0.6} 0.14 calc(h + ${index * 53}))`,
  );
  return (
    <div className="flex flex-col items-center gap-6 @xs:flex-row">
      <div className="relative size-40 shrink-0 @xs:size-36 @sm:size-44">
        <svg aria-hidden viewBox="0 0 40 40" className="-rotate-90">
          {shares.map((share, index) => (
            <circle
              key={index}
              cx={20}
              cy={20}
              r={17}
              fill="none"
              pathLength={100}
              strokeWidth={5.5}
              strokeDasharray={`${Math.max(share - gap, 0)} 100`}
              strokeDashoffset={-sum(shares.slice(0, index))}
              style={{ stroke: colors[index] }}
            />
          ))}
        </svg>
        {summed && (
          <p className="absolute inset-7 flex flex-col justify-center text-center">
            <span className="truncate text-lg font-semibold tracking-tight tabular-nums">
              {format(sum(points.map((point) => point.value)))}
            </span>{" "}
            <span className="text-xs text-muted">in all</span>
          </p>
        )}
      </div>
      <ul className="w-full min-w-0 divide-y">
        {points.map(({ label, value }, index) => (
          <li key={index} className="flex items-center gap-2.5 py-2">
            <span
              className="size-2.5 shrink-0 rounded-full"
              style={{ background: colors[index] }}
            />
            <span className="mr-auto truncate">{readable(label)}</span>{" "}
            <span className="shrink-0 font-semibold tabular-nums">{format(value)}</span>{" "}
            <span className="hidden w-9 shrink-0 text-right text-xs text-muted tabular-nums @md:block">
              {Math.round(shares[index])}%
            </span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function sum(values: number[]) {
  return values.reduce((total, value) => total + value, 0);
}
