import {
  Axes,
  ChartFrame,
  type ChartProps,
  type Format,
  formatPlain,
  isPeriod,
  type Point,
} from "./frame";

/** Columns for days and months. Other labels need room to be read, so their bars lie down. */
export function BarChart({ title, data, format = formatPlain }: ChartProps) {
  return (
    <ChartFrame title={title} data={data}>
      {(points) =>
        points.every((point) => isPeriod(point.label)) ? (
          <Columns points={points} format={format} />
        ) : (
          <Bars points={points} format={format} />
        )
      }
    </ChartFrame>
  );
}

interface MarksProps {
  points: Point[];
  format: Format;
}

function Columns({ points, format }: MarksProps) {
  return (
    <Axes points={points} format={format}>
      {(y) => (
        <div className="absolute inset-0 flex">
          {points.map(({ value, color }, index) => (
            <div key={index} className="relative flex-1">
              <div
                className="absolute inset-x-[15%] mx-auto max-w-12 rounded-t bg-accent"
                style={{
                  top: `${y(Math.max(value, 0))}%`,
                  height: `${Math.abs(y(value) - y(0))}%`,
                  background: color,
                }}
              />
            </div>
          ))}
        </div>
      )}
    </Axes>
  );
}

function Bars({ points, format }: MarksProps) {
  const longest = Math.max(...points.map((point) => Math.abs(point.value)));
  return (
    <ul className="mb-auto space-y-3.5">
      {points.map(({ label, value, color }, index) => (
        <li key={index}>
          <div className="mb-1.5 flex justify-between gap-3">
            <span className="truncate">{label}</span>{" "}
            <span className="shrink-0 font-semibold tabular-nums">{format(value)}</span>
          </div>
          <div className="h-2.5 rounded-full bg-ink/5">
            <div
              className={`h-full rounded-full ${value < 0 ? "bg-danger" : "bg-accent"}`}
              style={{ width: `${(100 * Math.abs(value)) / longest}%`, background: color }}
            />
          </div>
        </li>
      ))}
    </ul>
  );
}
