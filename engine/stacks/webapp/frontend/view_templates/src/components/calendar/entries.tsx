import { useDraggable } from "@dnd-kit/core";
import clsx from "clsx";
import { type CSSProperties, createContext, type ReactNode, use } from "react";
import { hueStyle } from "../ui/Badge";
import { RowLink } from "../views/parts";
import { type Day, dateAt, daysBetween, longDay, timeOf } from "./days";
import type { Bar, Box, Entry } from "./layout";

export const LANE_REM = 1.625;
export const HOUR_REM = 3;
export const remOf = (minutes: number) => `${(minutes / 60) * HOUR_REM}rem`;

export interface CalendarState {
  path: string;
  singular: string;
  today: Day;
  /** The id of the row that is being dragged, and where it would land. */
  held?: number;
  landing?: Entry;
  movable: (entry: Entry) => boolean;
  /** Not there if the viewer may not add rows. */
  add?: (day: Day, minutes?: number) => void;
}

export const CalendarContext = createContext<CalendarState | null>(null);
export const useCalendar = () => use(CalendarContext) as CalendarState;

/** The classes and the style that colour an entry. Without a hue it follows the theme. */
export function paint({ hue }: Entry, style?: CSSProperties) {
  return {
    colours: hue === undefined ? "bg-tint text-accent" : "tone",
    style: { ...(hue !== undefined && hueStyle(hue)), ...style },
  };
}

interface MovableProps {
  entry: Entry;
  day: Day;
  className: string;
  style: CSSProperties;
  children: ReactNode;
}

function Movable({ entry, day, className, children, ...props }: MovableProps) {
  const { held, movable } = useCalendar();
  const { colours, style } = paint(entry, props.style);
  const { setNodeRef, listeners } = useDraggable({
    id: `${entry.row.id} ${day}`,
    data: { item: entry },
    disabled: !movable(entry),
  });
  return (
    <div
      ref={setNodeRef}
      {...listeners}
      title={entry.row.label}
      style={style}
      className={clsx(
        "absolute touch-manipulation select-none [-webkit-touch-callout:none]",
        held === entry.row.id && "opacity-40",
        colours,
        className,
      )}
    >
      {children}
    </div>
  );
}

/** One day's piece of a bar. The first piece in a week writes its name across the others. */
export function BarPiece({ bar: { entry, lane }, day, week }: { bar: Bar; day: Day; week: Day[] }) {
  const { path } = useCalendar();
  const leads = day === entry.first || day === week[0];
  const days = Math.min(daysBetween(day, entry.last), daysBetween(day, week[6])) + 1;
  const link = { resource: { path }, row: entry.row };
  return (
    <Movable
      entry={entry}
      day={day}
      style={{ top: `${lane * LANE_REM}rem` }}
      className={clsx(
        "h-6 text-[0.625rem]/6 @2xl:text-xs/6",
        day === entry.first
          ? "left-0.5 rounded-l-md border-l-3 border-current/60 @2xl:left-1"
          : "left-0",
        day === entry.last ? "right-0.5 rounded-r-md @2xl:right-1" : "-right-px",
        leads && days > 1 && "z-1",
      )}
    >
      <div
        className="flex gap-1 overflow-hidden px-0.5 whitespace-nowrap @2xl:px-1.5"
        style={{ width: `${leads ? days * 100 : 100}%` }}
      >
        {leads && !entry.allDay && (
          <time className="hidden shrink-0 @3xl:block">{timeOf(entry.start)}</time>
        )}
        <RowLink
          {...link}
          className={
            leads
              ? "overflow-hidden font-medium @2xl:text-ellipsis"
              : "w-full overflow-hidden opacity-0 focus-visible:opacity-100"
          }
        />
      </div>
    </Movable>
  );
}

export function timesOf({ start, end }: Entry): string {
  return end && end > start ? `${timeOf(start)} – ${timeOf(end)}` : timeOf(start);
}

export function TimedBox({ box: { entry, from, to, lane, lanes }, day }: { box: Box; day: Day }) {
  const { path } = useCalendar();
  return (
    <Movable
      entry={entry}
      day={day}
      className="overflow-hidden rounded-md border-l-3 border-current/60 px-1.5 py-0.75 text-xs ring-1 ring-surface"
      style={{
        top: remOf(from),
        height: `calc(${remOf(to - from)} - 2px)`,
        left: `calc(${(96 * lane) / lanes}% + 2px)`,
        width: `calc(${96 / lanes}% - 3px)`,
      }}
    >
      <RowLink
        resource={{ path }}
        row={entry.row}
        className={clsx(
          "font-semibold",
          to - from >= 75 && lanes < 3
            ? "line-clamp-2 wrap-normal text-ellipsis"
            : "block truncate",
        )}
      />
      {to - from >= 50 && (
        <time className="block truncate">{lanes > 1 ? timeOf(entry.start) : timesOf(entry)}</time>
      )}
    </Movable>
  );
}

/** A day's number. It is also how a keyboard adds a row on that day. */
export function DayNumber({
  day,
  faint,
  className,
}: {
  day: Day;
  faint?: boolean;
  className: string;
}) {
  const { today, singular, add } = useCalendar();
  const props = {
    "aria-current": day === today ? ("date" as const) : undefined,
    className: clsx(
      "grid place-items-center rounded-full tabular-nums",
      day === today
        ? "bg-primary font-semibold text-on-primary"
        : faint
          ? "text-muted"
          : "font-medium",
      add && day !== today && "hover:bg-tint",
      className,
    ),
    children: dateAt(day).getDate(),
  };
  if (!add) return <time dateTime={day} {...props} />;
  return (
    <button
      type="button"
      aria-label={`${longDay(day)}: new ${singular}`}
      onClick={() => add(day)}
      {...props}
    />
  );
}
