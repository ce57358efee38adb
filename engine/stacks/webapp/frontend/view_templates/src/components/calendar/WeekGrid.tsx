import clsx from "clsx";
import { useLayoutEffect, useRef } from "react";
import { type Day, DAY_MINUTES, dateAt, minutesOf, timeOf, weekday } from "./days";
import {
  BarPiece,
  DayNumber,
  HOUR_REM,
  LANE_REM,
  paint,
  remOf,
  TimedBox,
  timesOf,
  useCalendar,
} from "./entries";
import { barsIn, boxesIn, covers, type Entry } from "./layout";

const MORNING = 8 * 60;
const SLOT_MINUTES = 30;
const HEAD_REM = 4.25;
const HOURS = Array.from({ length: 23 }, (_, index) => (index + 1) * 60);
const LINES = {
  height: remOf(DAY_MINUTES),
  backgroundImage: "linear-gradient(to top, var(--color-line) 1px, transparent 1px)",
  backgroundSize: `100% ${HOUR_REM}rem`,
};

/** The time of day at a height in the window, on a day's `data-hours` element. */
export function minutesAt(hours: Element, y: number): number {
  const { top, height } = hours.getBoundingClientRect();
  return (DAY_MINUTES * (y - top)) / height;
}

export function WeekGrid({
  week,
  entries,
  ready,
}: {
  week: Day[];
  entries: Entry[];
  ready: boolean;
}) {
  const { today, add, landing } = useCalendar();
  const bars = barsIn(
    week,
    entries.filter((entry) => entry.allDay),
  );
  const timed = entries.filter((entry) => !entry.allDay);
  const head = {
    height: `${HEAD_REM + Math.max(0, ...bars.map((bar) => bar.lane + 1)) * LANE_REM}rem`,
  };
  const scroller = useRef<HTMLDivElement>(null);

  // Each week opens at its working hours, and on a narrow screen at today. Changes leave it be.
  useLayoutEffect(() => {
    const box = scroller.current;
    const hours = box?.querySelector("[data-hours]");
    if (!box || !hours) return;
    const starts = timed.map((entry) => minutesOf(entry.start));
    const first = starts.length > 0 ? Math.min(...starts) : MORNING;
    const opening = first > MORNING + 6 * 60 ? first - 4 * 60 : Math.min(first, MORNING);
    box.scrollTop = (hours.clientHeight * (opening - 20)) / DAY_MINUTES;
    box.scrollLeft = hours.clientWidth * (week.indexOf(today) - 1);
  }, [week[0], ready]);

  return (
    <div
      ref={scroller}
      role="group"
      aria-label="Hours"
      tabIndex={0}
      className="relative isolate max-h-[max(28rem,calc(100dvh-17rem))] overflow-auto border-t -outline-offset-2"
    >
      <div className="grid min-w-3xl grid-cols-[3.5rem_repeat(7,minmax(0,1fr))]">
        <div
          aria-hidden
          className="sticky left-0 z-20 border-r bg-surface text-right text-[0.6875rem] text-muted"
        >
          <div
            className="sticky top-0 z-10 flex items-end justify-end border-b bg-surface px-2 pb-1.5"
            style={head}
          >
            {bars.length > 0 && "All day"}
          </div>
          <div className="relative" style={{ height: LINES.height }}>
            {HOURS.map((minutes) => (
              <span
                key={minutes}
                className="absolute right-2 -translate-y-1/2"
                style={{ top: remOf(minutes) }}
              >
                {timeOf(dateAt("2001-01-01", minutes))}
              </span>
            ))}
          </div>
        </div>
        {week.map((day, index) => (
          <div key={day} data-date={day} className="border-r last:border-r-0">
            {/* A bar's name runs on into the next days, so earlier days lie on top. */}
            <div
              className="sticky top-0 border-b bg-surface"
              style={{ ...head, zIndex: 17 - index }}
            >
              <div
                className="flex flex-col items-center justify-center gap-0.5"
                style={{ height: `${HEAD_REM}rem` }}
              >
                <span
                  className={clsx(
                    "text-xs font-medium tracking-wide uppercase",
                    day === today ? "text-accent" : "text-muted",
                  )}
                >
                  {weekday(day)}
                </span>
                <DayNumber day={day} className="size-8 text-lg" />
              </div>
              <div className="relative">
                {bars
                  .filter((bar) => covers(bar.entry, day))
                  .map((bar) => (
                    <BarPiece key={bar.entry.row.id} bar={bar} day={day} week={week} />
                  ))}
              </div>
            </div>
            <div
              data-hours
              className={clsx(
                "relative",
                add && "cursor-cell",
                landing?.allDay && covers(landing, day) && "bg-tint",
              )}
              style={LINES}
              onClick={({ target, currentTarget, clientY }) => {
                if (target !== currentTarget) return;
                add?.(
                  day,
                  Math.floor(minutesAt(currentTarget, clientY) / SLOT_MINUTES) * SLOT_MINUTES,
                );
              }}
            >
              {boxesIn(day, timed).map((box) => (
                <TimedBox key={box.entry.row.id} box={box} day={day} />
              ))}
              {landing && !landing.allDay && <Landing entry={landing} day={day} />}
              {day === today && (
                <div
                  className="pointer-events-none absolute inset-x-0 h-0.5 bg-red-500 before:absolute before:-top-1 before:-left-1 before:size-2.5 before:rounded-full before:bg-red-500"
                  style={{ top: remOf(minutesOf(new Date())) }}
                />
              )}
            </div>
          </div>
        ))}
      </div>
    </div>
  );
}

/** Where the dragged entry would go. */
function Landing({ entry, day }: { entry: Entry; day: Day }) {
  const [box] = boxesIn(day, [entry]);
  if (!box) return null;
  const { colours, style } = paint(entry, {
    top: remOf(box.from),
    height: remOf(box.to - box.from),
  });
  return (
    <div
      aria-hidden
      style={style}
      className={clsx(
        "absolute inset-x-0.5 overflow-hidden rounded-md px-2 py-1 text-xs shadow-lg ring-1",
        colours,
      )}
    >
      <p className="truncate font-semibold">{entry.row.label}</p>
      <p className="truncate">{timesOf(entry)}</p>
    </div>
  );
}
