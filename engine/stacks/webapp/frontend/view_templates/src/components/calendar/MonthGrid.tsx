import * as Popover from "@radix-ui/react-popover";
import clsx from "clsx";
import type { MouseEvent } from "react";
import { RowLink } from "../views/parts";
import { type Day, longDay, timeOf, weekday } from "./days";
import { BarPiece, DayNumber, LANE_REM, paint, useCalendar } from "./entries";
import { type Bar, barsIn, byStart, covers, type Entry } from "./layout";

const MONTH_LANES = 3;
const LEAST_WEEK_LANES = 14;

interface MonthGridProps {
  weeks: Day[][];
  entries: Entry[];
  /** As `2031-03`. Without it the grid is one tall week, with room for everything. */
  month?: string;
}

export function MonthGrid({ weeks, entries, month }: MonthGridProps) {
  return (
    <div className="isolate">
      <div
        aria-hidden
        className="grid grid-cols-7 bg-subtle py-2 text-center text-xs font-medium tracking-wide text-muted uppercase"
      >
        {weeks[0].map((day) => (
          <span key={day}>{weekday(day)}</span>
        ))}
      </div>
      {weeks.map((week) => {
        const bars = barsIn(week, entries);
        const lanes = month
          ? MONTH_LANES
          : Math.max(LEAST_WEEK_LANES, ...bars.map((bar) => bar.lane + 1));
        return (
          <div key={week[0]} className="grid grid-cols-7 divide-x border-t">
            {week.map((day) => (
              <DayCell
                key={day}
                day={day}
                week={week}
                lanes={lanes}
                bars={bars.filter(({ entry }) => covers(entry, day))}
                outside={month !== undefined && !day.startsWith(month)}
              />
            ))}
          </div>
        );
      })}
    </div>
  );
}

interface DayCellProps {
  day: Day;
  week: Day[];
  bars: Bar[];
  lanes: number;
  outside: boolean;
}

function DayCell({ day, week, bars, lanes, outside }: DayCellProps) {
  const { add, landing } = useCalendar();
  const shown = bars.filter((bar) => bar.lane < lanes).sort((a, b) => a.lane - b.lane);
  const onClick = (event: MouseEvent) =>
    (event.target as Element).matches("[data-date], [data-lanes]") && add?.(day);
  return (
    <div
      data-date={day}
      onClick={onClick}
      className={clsx(
        "min-w-0 pt-1 pb-0.5",
        landing && covers(landing, day) ? "bg-tint" : outside && "bg-subtle",
        add && "cursor-cell",
      )}
    >
      <DayNumber day={day} faint={outside} className="mx-auto mb-0.5 size-6 text-xs" />
      <div data-lanes className="relative" style={{ height: `${lanes * LANE_REM}rem` }}>
        {shown.map((bar) => (
          <BarPiece key={bar.entry.row.id} bar={bar} day={day} week={week} />
        ))}
      </div>
      {shown.length < bars.length && (
        <More day={day} count={bars.length - shown.length} entries={bars.map((bar) => bar.entry)} />
      )}
    </div>
  );
}

function More({ day, count, entries }: { day: Day; count: number; entries: Entry[] }) {
  const { path } = useCalendar();
  return (
    <Popover.Root>
      <Popover.Trigger className="block w-full truncate rounded text-[0.625rem]/6 font-medium text-muted hover:text-ink @2xl:px-3 @2xl:text-left @2xl:text-xs/6">
        +{count} more
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label={longDay(day)}
          collisionPadding={8}
          className="card z-40 max-h-80 w-72 space-y-1 overflow-y-auto p-3 shadow-xl"
        >
          <p className="pb-1 font-semibold">{longDay(day)}</p>
          {entries.toSorted(byStart).map((entry) => {
            const { colours, style } = paint(entry);
            return (
              <div
                key={entry.row.id}
                style={style}
                className={clsx("relative flex gap-2 rounded-md px-2 text-xs/7", colours)}
              >
                {!entry.allDay && <time className="shrink-0">{timeOf(entry.start)}</time>}
                <RowLink resource={{ path }} row={entry.row} className="truncate font-medium" />
              </div>
            );
          })}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
