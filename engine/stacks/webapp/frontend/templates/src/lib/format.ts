import { CURRENCY } from "@/config";

const money = new Intl.NumberFormat(undefined, {
  style: "currency",
  currency: CURRENCY,
  maximumFractionDigits: 2,
});
// Four digits stay ungrouped, so that a year reads as one.
const number = new Intl.NumberFormat(undefined, { maximumFractionDigits: 10, useGrouping: "min2" });
// A date is the same day everywhere, so it is never moved into the reader's time zone.
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const dateTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const localDate = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const time = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const relative = new Intl.RelativeTimeFormat(undefined, { numeric: "auto" });

export const currencySymbol = money.formatToParts(0).find((p) => p.type === "currency")?.value;

type Amount = string | number | null | undefined;
type Moment = string | number | Date | null | undefined;

const BLANK = "—";
const DAY = 86_400_000;
const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

export function formatMoney(amount: Amount): string {
  return (amount ?? "") === "" ? BLANK : money.format(amount as `${number}`);
}

/** With `digits`, it is rounded to at most that many decimals. */
export function formatNumber(value: Amount, digits?: number): string {
  if ((value ?? "") === "") return BLANK;
  return number.format(digits === undefined ? Number(value) : +Number(value).toFixed(digits));
}

function formatWith(format: Intl.DateTimeFormat, moment: Moment): string {
  const instant = new Date(moment ?? NaN);
  return Number.isNaN(instant.getTime()) ? BLANK : format.format(instant);
}

export function formatDate(moment: Moment): string {
  return formatWith(typeof moment === "string" && moment.length <= 10 ? date : localDate, moment);
}

export const formatDateTime = (moment: Moment) => formatWith(dateTime, moment);
export const formatTime = (moment: Moment) => formatWith(time, moment);

/** "5 minutes ago" within a week of now, and otherwise the date. */
export function timeAgo(moment: Moment): string {
  const seconds = (new Date(moment ?? NaN).getTime() - Date.now()) / 1000;
  if (!(Math.abs(seconds) < 7 * 86_400)) return formatDate(moment);
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit && size ? relative.format(Math.trunc(seconds / size), unit) : "just now";
}

/** The reader's own date, as in 2030-01-31. */
export function today(): string {
  return toLocalInput(new Date().toISOString()).slice(0, 10);
}

/** For dates such as 2030-01-31. */
export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY).toJSON()?.slice(0, 10) ?? "";
}

export function daysBetween(start: string, end: string): number {
  return Math.round((Date.parse(end) - Date.parse(start)) / DAY);
}

/** "1 seat", "3 seats". */
export function counted(count: number | null | undefined, one: string, many = `${one}s`): string {
  return `${formatNumber(count ?? 0)} ${count === 1 ? one : many}`;
}

/** `unit_price` becomes "Unit price". */
export function humanize(key: string): string {
  return capitalize(key.replace(/_ids?$/, "").replaceAll("_", " "));
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function initials(name: string): string {
  const letters = name.split(/\s+/).flatMap((word) => word.match(/[\p{L}\p{N}]/u) ?? []);
  return letters.slice(0, 2).join("").toUpperCase();
}

/** An instant as the local wall-clock text that a datetime-local input holds. */
export function toLocalInput(iso: string): string {
  const instant = new Date(iso);
  const shifted = new Date(instant.getTime() - instant.getTimezoneOffset() * 60_000);
  return shifted.toJSON()?.slice(0, 16) ?? "";
}

export function fromLocalInput(text: string): string {
  return new Date(text).toJSON() ?? text;
}
