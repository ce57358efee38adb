import clsx from "clsx";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { useCanCreate } from "@/lib/access";
import { formatNumber } from "@/lib/format";
import type { Params } from "@/lib/http";
import { useRun } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { type Choice, HUES, hueStyle } from "../ui/Badge";
import { Button } from "../ui/Button";
import { ErrorState } from "../ui/States";
import { AddDialog } from "../views/AddDialog";
import { DragArea, elementAt, type Point } from "../views/DragArea";
import { type RowForm, useGrowingRows, type ViewProps } from "../views/rows";
import { CalendarBar } from "./CalendarBar";
import {
  addDays,
  type Day,
  DAY_MINUTES,
  dateAt,
  dayOf,
  daysBetween,
  type Mode,
  minutesOf,
  parseDay,
  weeksAround,
} from "./days";
import { CalendarContext, type CalendarState, paint } from "./entries";
import { type Entry, entryOf } from "./layout";
import { MonthGrid } from "./MonthGrid";
import { minutesAt, WeekGrid } from "./WeekGrid";

const STEP = 500;
const SNAP_MINUTES = 15;
const USUAL_START = 9 * 60;

interface CalendarViewProps<Row extends BaseRow> extends ViewProps {
  resource: Resource<Row>;
  form: RowForm;
  start: keyof Row & string;
  end?: keyof Row & string;
  /** They hold moments, and not just days. */
  timed?: boolean;
  /** The choice that colours the entries. */
  colour?: keyof Row & string;
  choices?: readonly Choice[];
}

/** A day, and in the time grid a time of it. */
interface Spot {
  day: Day;
  minutes?: number;
}

type Times = Record<string, string>;

export function CalendarView<Row extends BaseRow>(props: CalendarViewProps<Row>) {
  const { resource, start, end, timed, colour, choices = [], params } = props;
  const [search, setSearch] = useSearchParams();
  const today = dayOf(new Date());
  const day = parseDay(search.get("date")) ?? today;
  const mode: Mode = search.get("mode") === "week" ? "week" : "month";
  const weeks = weeksAround(day, mode);
  const last = weeks[weeks.length - 1][6];
  const write = (on: Day, minutes: number) => (timed ? dateAt(on, minutes).toISOString() : on);
  const during = { during_from: write(weeks[0][0], 0), during_to: write(last, DAY_MINUTES) };
  const { data, error, refetch, busy, more } = useGrowingRows(
    resource,
    { ...params, ...during, sort: start },
    STEP,
  );
  const canCreate = useCanCreate(resource);
  const { run } = useRun();
  const [adding, setAdding] = useState<Params>();
  const [held, setHeld] = useState<{ entry: Entry; from: Spot; times?: Times }>();
  // Shown at once, until the server has taken them or refused.
  const [unsaved, setUnsaved] = useState<{ id: number; times: Times }[]>([]);

  function place(row: Row): Entry {
    const tone = colour && choices.find((choice) => choice.value === row[colour])?.tone;
    return entryOf(
      row,
      row[start] as string,
      end ? (row[end] as string | null) : null,
      tone ? HUES[tone] : undefined,
    );
  }
  const entries = (data?.items ?? [])
    .filter((row) => row[start])
    .map((row) => place({ ...row, ...unsaved.findLast(({ id }) => id === row.id)?.times }));

  /** The held entry's times if it were let go here. It keeps its length. */
  function timesAt(point: Point): Times | undefined {
    const to = spotAt(point);
    if (!held || !to) return undefined;
    const { entry, from } = held;
    const slid =
      entry.allDay || from.minutes === undefined || to.minutes === undefined
        ? 0
        : to.minutes - from.minutes;
    const minutes = Math.round(slid / SNAP_MINUTES) * SNAP_MINUTES;
    const days = daysBetween(from.day, to.day);
    if (days === 0 && minutes === 0) return undefined;
    const shift = (date: Date) => write(addDays(dayOf(date), days), minutesOf(date) + minutes);
    return { [start]: shift(entry.start), ...(end && entry.end && { [end]: shift(entry.end) }) };
  }

  async function drop(point: Point) {
    const times = timesAt(point);
    setHeld(undefined);
    if (!held || !times) return;
    const change = { id: held.entry.row.id, times };
    setUnsaved((all) => [...all, change]);
    await run(() => resource.update(change.id, times), "Rescheduled");
    setUnsaved((all) => all.filter((other) => other !== change));
  }

  function add(on: Day, minutes = USUAL_START) {
    setAdding({
      ...params,
      [start]: write(on, minutes),
      ...(end && { [end]: write(on, minutes + 60) }),
    });
  }

  function show(date: Day, shown: Mode) {
    const next = {
      ...Object.fromEntries(new URLSearchParams(window.location.search)),
      date,
      mode: shown,
    };
    setSearch(next, { replace: true, preventScrollReset: true });
  }

  const state: CalendarState = {
    path: resource.path,
    singular: resource.singular,
    today,
    held: held?.entry.row.id,
    landing: held?.times && place({ ...(held.entry.row as Row), ...held.times }),
    movable: ({ row }) => row.can_edit && !row.locked_keys.some((key) => key === start || key === end),
    add: canCreate ? add : undefined,
  };
  const hours = mode === "week" && timed;

  return (
    <div className="card @container overflow-hidden" aria-busy={!error && (!data || busy)}>
      <CalendarBar day={day} today={today} mode={mode} week={weeks[0]} onShow={show} />
      {error ? (
        <ErrorState error={error} onRetry={refetch} heading="h3" />
      ) : (
        <CalendarContext value={state}>
          <DragArea<Entry>
            onStart={(entry, point) =>
              setHeld({ entry, from: spotAt(point) ?? { day: entry.first } })
            }
            onMove={(point) => {
              const times = timesAt(point);
              if (held && times?.[start] !== held.times?.[start]) setHeld({ ...held, times });
            }}
            onDrop={drop}
            onCancel={() => setHeld(undefined)}
            overlay={held && (held.entry.allDay || !hours) && <Carried entry={held.entry} />}
          >
            {hours ? (
              <WeekGrid week={weeks[0]} entries={entries} ready={data !== undefined && !busy} />
            ) : (
              <MonthGrid
                weeks={weeks}
                entries={entries}
                month={mode === "month" ? day.slice(0, 7) : undefined}
              />
            )}
          </DragArea>
        </CalendarContext>
      )}
      <div className="flex flex-wrap items-center gap-x-4 gap-y-1.5 border-t px-4 py-3 text-xs text-muted">
        {choices.map(({ value, tone }) => (
          <span key={value} className="flex max-w-full items-center gap-1.5">
            <span
              className="size-2.5 shrink-0 rounded-sm bg-[oklch(0.66_0.15_var(--hue))]"
              style={hueStyle(HUES[tone])}
            />
            <span className="truncate">{value}</span>
          </span>
        ))}
        <span className="ml-auto">
          {data?.total === 0
            ? `No ${resource.plural} in this ${mode}.${canCreate ? " Pick a day to add one." : ""}`
            : timed &&
              `Times in ${new Intl.DateTimeFormat().resolvedOptions().timeZone.replaceAll("_", " ")}`}
        </span>
        {data && data.items.length < data.total && (
          <Button small busy={busy} onClick={more}>
            Show more ({formatNumber(data.total - data.items.length)})
          </Button>
        )}
      </div>
      {adding && (
        <AddDialog
          resource={resource}
          form={props.form}
          presets={adding}
          onClose={() => setAdding(undefined)}
        />
      )}
    </div>
  );
}

function spotAt(point: Point): Spot | undefined {
  const cell = elementAt(point, "[data-date]");
  const hours = cell?.querySelector("[data-hours]");
  const day = cell?.dataset.date;
  return day ? { day, minutes: hours ? minutesAt(hours, point.y) : undefined } : undefined;
}

function Carried({ entry }: { entry: Entry }) {
  const { colours, style } = paint(entry);
  return (
    <p
      style={style}
      className={clsx("truncate rounded-md px-2 text-xs/6 font-medium shadow-lg ring-1", colours)}
    >
      {entry.row.label}
    </p>
  );
}
