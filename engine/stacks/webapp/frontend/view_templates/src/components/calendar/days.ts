/** A day on the viewer's own calendar, as `2031-03-04`. Days sort as text. */
export type Day = string;
export type Mode = "month" | "week";

export const DAY_MINUTES = 24 * 60;

const two = (part: number) => String(part).padStart(2, "0");

export function dayOf(date: Date): Day {
  return `${String(date.getFullYear()).padStart(4, "0")}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

/** By the wall clock, so that a change to summer time moves nothing. */
export function dateAt(day: Day, minutes = 0): Date {
  const date = new Date(`${day}T00:00`);
  date.setHours(0, minutes);
  return date;
}

export function parseDay(text: string | null): Day | undefined {
  return text && /^[1-8]\d{3}-/.test(text) && dayOf(dateAt(text)) === text ? text : undefined;
}

export const minutesOf = (date: Date) => date.getHours() * 60 + date.getMinutes();
export const addDays = (day: Day, count: number) => dayOf(dateAt(day, count * DAY_MINUTES));
export const daysBetween = (from: Day, to: Day) =>
  (Date.parse(to) - Date.parse(from)) / (DAY_MINUTES * 60_000);

/** The same day a week on or back, or the first of the next or the last month. */
export function turn(day: Day, mode: Mode, by: number): Day {
  if (mode === "week") return addDays(day, 7 * by);
  const date = dateAt(day);
  date.setMonth(date.getMonth() + by, 1);
  return dayOf(date);
}

/** Where the browser does not know the local custom, a week starts on Monday. */
function firstWeekday(): number {
  const locale: object = new Intl.Locale(new Intl.DateTimeFormat().resolvedOptions().locale);
  return (locale as { getWeekInfo?: () => { firstDay: number } }).getWeekInfo?.().firstDay ?? 1;
}

/** The whole weeks that cover the day's week or month. */
export function weeksAround(day: Day, mode: Mode): Day[][] {
  const first = mode === "week" ? day : turn(day, mode, 0);
  const start = addDays(first, -((dateAt(first).getDay() - firstWeekday() + 7) % 7));
  const length = mode === "week" ? 1 : Math.ceil(daysBetween(start, turn(day, mode, 1)) / 7);
  return Array.from({ length }, (_, week) =>
    Array.from({ length: 7 }, (_, i) => addDays(start, week * 7 + i)),
  );
}

export const longDay = (day: Day) =>
  dateAt(day).toLocaleDateString(undefined, { dateStyle: "full" });
export const weekday = (day: Day) =>
  dateAt(day).toLocaleDateString(undefined, { weekday: "short" });

const clock = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });

/** "9am" and "9:30am", or "09:00" where the clock has 24 hours. */
export function timeOf(date: Date): string {
  const text = clock.format(date);
  if (!clock.resolvedOptions().hour12) return text;
  return text
    .replace(":00", "")
    .replace(/\s(?=[AP]M$)/i, "")
    .toLowerCase();
}
