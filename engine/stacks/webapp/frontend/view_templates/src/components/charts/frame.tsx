import clsx from "clsx";
import { ChartColumn } from "lucide-react";
import { type ReactNode, useId } from "react";

export interface Datum {
  label: string;
  /** Money, which the API sends as text, is fine too. */
  value: number | string | null;
  /** Any CSS colour. Without one, it follows the theme. */
  color?: string;
}

export interface Point extends Datum {
  value: number;
}

export type Format = (value: number) => string;

export interface ChartProps {
  title: string;
  /** Undefined while it loads. */
  data?: readonly Datum[];
  format?: Format;
  /** False if the values, such as averages, make no total. */
  summed?: boolean;
}

const plain = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
export const formatPlain: Format = (value) => plain.format(value);

export const isPeriod = (label: string) => /^\d{4}-\d\d(-\d\d)?$/.test(label);

/** `2031-03-04` reads as "Mar 4", and `2031-03` as "Mar 2031". */
export function readable(label: string): string {
  const date = new Date(label);
  if (!isPeriod(label) || Number.isNaN(date.getTime())) return label;
  const rest = label.length > 7 ? ({ day: "numeric" } as const) : ({ year: "numeric" } as const);
  return date.toLocaleDateString(undefined, { month: "short", timeZone: "UTC", ...rest });
}

interface ChartFrameProps extends Pick<ChartProps, "title" | "data"> {
  children: (points: Point[]) => ReactNode;
}

export function ChartFrame({ title, data, children }: ChartFrameProps) {
  const id = useId();
  const points = data?.map((datum) => ({ ...datum, value: Number(datum.value) || 0 }));
  return (
    <figure
      aria-labelledby={id}
      aria-busy={!points}
      className="card @container relative flex min-w-0 flex-col p-5"
    >
      <figcaption id={id} className="mb-5 text-base font-semibold">
        {title}
      </figcaption>
      <div className="flex min-h-48 flex-1 flex-col justify-center">
        {!points ? (
          <div className="flex-1 rounded-xl bg-line motion-safe:animate-pulse" />
        ) : points.some((point) => point.value !== 0) ? (
          children(points)
        ) : (
          <p className="flex flex-col items-center gap-2 text-muted">
            <ChartColumn className="size-6" /> Nothing to show yet
          </p>
        )}
      </div>
    </figure>
  );
}

/** Round steps that span the values and zero. */
function ticksFor(values: number[]): number[] {
  const low = Math.min(0, ...values);
  const high = Math.max(0, ...values);
  const rough = Math.max((high - low) / 4, values.every(Number.isInteger) ? 1 : 0.01);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

interface AxesProps {
  points: Point[];
  format: Format;
  /** Draws the marks. `y` gives a value's distance from the top, in percent. */
  children: (y: (value: number) => number) => ReactNode;
}

/** A grid, labels and tooltips, around marks that each have an equal share of the width. */
export function Axes({ points, format, children }: AxesProps) {
  const ticks = ticksFor(points.map((point) => point.value));
  const [low, high] = [ticks[0], ticks[ticks.length - 1]];
  const y = (value: number) => (100 * (high - value)) / (high - low);
  const every = Math.ceil(points.length / 5);
  return (
    <>
      <div
        aria-hidden
        className="mt-2 grid flex-1 grid-cols-[auto_1fr] grid-rows-[minmax(10rem,1fr)_auto] gap-x-3 gap-y-2.5 text-xs text-muted"
      >
        <div className="flex flex-col-reverse justify-between text-right tabular-nums">
          {ticks.map((tick) => (
            <span key={tick} className="h-0 leading-0">
              {format(tick).replace(/[.,]00(?!\d)/, "")}
            </span>
          ))}
        </div>
        <div className="relative">
          {ticks.map((tick) => (
            <div
              key={tick}
              className={clsx("absolute inset-x-0 border-t", tick !== 0 && "border-dashed")}
              style={{ top: `${y(tick)}%` }}
            />
          ))}
          {children(y)}
          <div className="absolute inset-0 flex">
            {points.map((point, index) => (
              <div key={index} className="group relative flex-1 rounded hover:bg-ink/5">
                <span
                  className={clsx(
                    "absolute -top-7 z-10 hidden rounded-md bg-ink px-2 py-1 whitespace-nowrap text-surface group-hover:block",
                    index < points.length / 2 ? "left-0" : "right-0",
                  )}
                >
                  {readable(point.label)}: <b>{format(point.value)}</b>
                </span>
              </div>
            ))}
          </div>
        </div>
        <div className="col-start-2 flex min-w-0">
          {points.map((point, index) => (
            <span key={index} className="flex min-w-0 flex-1 justify-center">
              {index % every === Math.floor(every / 2) && (
                <span className="max-w-14 shrink-0 truncate @md:max-w-20">
                  {readable(point.label)}
                </span>
              )}
            </span>
          ))}
        </div>
      </div>
      <ul className="sr-only">
        {points.map((point, index) => (
          <li key={index}>
            {readable(point.label)}: {format(point.value)}
          </li>
        ))}
      </ul>
    </>
  );
}
