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

export const currencySymbol = money.formatToParts(0).find((p) => p.type === "currency")?.value;

export const formatMoney = (amount: string) => money.format(amount as `${number}`);
export const formatNumber = (value: number) => number.format(value);
export const formatDate = (iso: string) => date.format(new Date(iso));
export const formatDateTime = (iso: string) => dateTime.format(new Date(iso));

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
