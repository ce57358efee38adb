import type { BaseRow } from "@/lib/resource";
import { type Day, DAY_MINUTES, dateAt, dayOf, minutesOf } from "./days";

/** A row, placed in time. */
export interface Entry {
  row: BaseRow;
  hue?: number;
  start: Date;
  /** Null if the row has none. */
  end: Date | null;
  first: Day;
  last: Day;
  allDay: boolean;
}

/** An entry's line across part of a week. */
export interface Bar {
  entry: Entry;
  lane: number;
}

/** An entry's box in one day of the time grid. */
export interface Box {
  entry: Entry;
  from: number;
  to: number;
  lane: number;
  lanes: number;
}

const USUAL_MINUTES = 60;
const LEAST_MINUTES = 30;

export function entryOf(row: BaseRow, starts: string, ends: string | null, hue?: number): Entry {
  const timed = starts.includes("T");
  const read = (text: string) => (timed ? new Date(text) : dateAt(text));
  const start = read(starts);
  const end = ends ? read(ends) : null;
  const length = end ? Math.max(end.getTime() - start.getTime(), 0) : 0;
  // What ends at midnight is not on the day that begins then.
  const last = dayOf(new Date(start.getTime() + length - (timed && length > 0 ? 1 : 0)));
  return {
    row,
    hue,
    start,
    end,
    first: dayOf(start),
    last,
    allDay: !timed || length >= DAY_MINUTES * 60_000,
  };
}

export const covers = (entry: Entry, day: Day) => entry.first <= day && day <= entry.last;

/** Gives each entry the highest lane that is free on all its days. Long ones choose first. */
export function barsIn(week: Day[], entries: Entry[]): Bar[] {
  const taken = week.map(() => new Set<number>());
  return entries
    .map((entry) => ({ entry, days: taken.filter((_, index) => covers(entry, week[index])) }))
    .filter(({ days }) => days.length > 0)
    .sort((a, b) => b.days.length - a.days.length || byStart(a.entry, b.entry))
    .map(({ entry, days }) => {
      let lane = 0;
      while (days.some((lanes) => lanes.has(lane))) lane++;
      days.forEach((lanes) => lanes.add(lane));
      return { entry, lane };
    });
}

/** Entries that overlap, directly or through others, share the day's width. */
export function boxesIn(day: Day, entries: Entry[]): Box[] {
  const boxes: Box[] = [];
  let group: Box[] = [];
  for (const entry of entries.filter((each) => covers(each, day)).sort(byStart)) {
    const begins = entry.first === day ? minutesOf(entry.start) : 0;
    const ends = !entry.end
      ? begins + USUAL_MINUTES
      : dayOf(entry.end) > day
        ? DAY_MINUTES
        : minutesOf(entry.end);
    const from = Math.min(begins, DAY_MINUTES - LEAST_MINUTES);
    const to = Math.min(Math.max(ends, from + LEAST_MINUTES), DAY_MINUTES);
    const running = group.filter((box) => box.to > from);
    if (running.length === 0) group = [];
    let lane = 0;
    while (running.some((box) => box.lane === lane)) lane++;
    const box = { entry, from, to, lane, lanes: group[0]?.lanes ?? 1 };
    group.push(box);
    boxes.push(box);
    group.forEach((each) => (each.lanes = Math.max(each.lanes, lane + 1)));
  }
  return boxes;
}

export function byStart(one: Entry, other: Entry) {
  return one.start.getTime() - other.start.getTime() || one.row.id - other.row.id;
}
