import clsx from "clsx";
import {
  Bug,
  CalendarDays,
  Check,
  ChevronDown,
  ChevronsUp,
  ChevronUp,
  Clock,
  Equal,
  type LucideIcon,
  Paperclip,
  Star,
} from "lucide-react";
import type { ReactNode } from "react";
import { formatMoney, initials } from "@/lib/format";
import type { RowRef } from "@/lib/resource";
import { type Choice, HUES, hueStyle } from "../ui/Badge";

interface ChipProps<Value> {
  /** The field's name. */
  label: string;
  value: Value | null;
}

const CHIP = "inline-flex max-w-full items-center gap-1 rounded-md px-1.5 text-xs/5 font-medium";
const MOST_PEOPLE = 3;
const MOST_TAGS = 4;
const HALF_YEAR_MS = 182 * 24 * 60 * 60_000;
const SIGNS = new Map<string, LucideIcon>([
  ["bug", Bug],
  ["critical", ChevronsUp],
  ["urgent", ChevronsUp],
  ["high", ChevronUp],
  ["medium", Equal],
  ["low", ChevronDown],
]);

const amount = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2, useGrouping: "min2" });
// Steps of the golden angle keep the colours of neighbouring rows far apart.
const hueOf = (row: RowRef) => hueStyle((row.id * 137.5 + 120) % 360);

export function ChoiceChip({
  label,
  value,
  choices,
}: ChipProps<string> & { choices: readonly Choice[] }) {
  if (!value) return null;
  const tone = choices.find((choice) => choice.value === value)?.tone ?? "blue";
  const Sign = SIGNS.get(value.toLowerCase());
  return (
    <span title={label} className={clsx(CHIP, "tone")} style={hueStyle(HUES[tone])}>
      {Sign && <Sign className="size-3" strokeWidth={2.5} />}
      <span className="truncate">{value}</span>
    </span>
  );
}

export function FlagChip({ label, value }: ChipProps<boolean>) {
  if (!value) return null;
  return (
    <span className={clsx(CHIP, "bg-tint text-accent")}>
      <Check className="size-3" strokeWidth={2.5} />
      <span className="truncate">{label}</span>
    </span>
  );
}

export function TagChips({ label, value }: ChipProps<RowRef[]>) {
  const tags = value ?? [];
  if (tags.length === 0) return null;
  return (
    <span className="flex max-w-full flex-wrap items-center gap-1">
      {tags.slice(0, MOST_TAGS).map((tag) => (
        <span
          key={tag.id}
          title={label}
          className="inline-flex max-w-full items-center gap-1.5 rounded-full border px-2 text-xs/4.5 text-muted"
        >
          <span
            className="size-1.5 shrink-0 rounded-full bg-[oklch(0.65_0.17_var(--hue))]"
            style={hueOf(tag)}
          />
          <span className="truncate">{tag.label}</span>
        </span>
      ))}
      {tags.length > MOST_TAGS && (
        <span className="text-xs text-muted">+{tags.length - MOST_TAGS}</span>
      )}
    </span>
  );
}

export function Face({
  person,
  label,
  className,
}: {
  person: RowRef;
  label?: string;
  className: string;
}) {
  const name = label ? `${label}: ${person.label}` : person.label;
  return (
    <span
      role="img"
      aria-label={name}
      title={name}
      className={clsx(
        "grid shrink-0 place-items-center rounded-full bg-[oklch(0.5_0.12_var(--hue))] font-semibold text-white",
        className,
      )}
      style={hueOf(person)}
    >
      {initials(person.label)}
    </span>
  );
}

/** Somebody who gave a name, and not an account. The same name always gets the same colour. */
export function signedAs(name: string | null): RowRef | null {
  if (!name) return null;
  return { id: [...name].reduce((sum, char) => sum + char.charCodeAt(0), 0), label: name };
}

export function FaceChips({ label, value }: ChipProps<RowRef | RowRef[]>) {
  const people = [value ?? []].flat();
  if (people.length === 0) return null;
  return (
    <span className="flex shrink-0 items-center -space-x-0.5">
      {people.slice(0, MOST_PEOPLE).map((person) => (
        <Face
          key={person.id}
          person={person}
          label={label}
          className="size-6 text-[0.625rem] ring-2 ring-surface"
        />
      ))}
      {people.length > MOST_PEOPLE && (
        <span className="pl-2 text-xs text-muted">+{people.length - MOST_PEOPLE}</span>
      )}
    </span>
  );
}

interface FactProps {
  label: string;
  icon?: LucideIcon;
  className?: string;
  children: ReactNode;
}

/** A value behind an icon, or behind its name if there is no icon to say what it is. */
function Fact({ label, icon: Icon, className, children }: FactProps) {
  return (
    <span title={label} className={clsx("inline-flex max-w-full items-center gap-1", className)}>
      {Icon && <Icon className="size-3.5" />}
      <span className={Icon ? "sr-only" : "truncate"}>{label} </span>
      <span dir="auto" className={clsx("truncate", !Icon && "font-medium text-ink")}>
        {children}
      </span>
    </span>
  );
}

type IconProps<Value> = ChipProps<Value> & { icon?: LucideIcon };

export function TextChip({ value, ...props }: IconProps<string | RowRef>) {
  return value ? <Fact {...props}>{typeof value === "string" ? value : value.label}</Fact> : null;
}

export function NumberChip({ value, ...props }: IconProps<number>) {
  // An icon with a zero says nothing: no comments, no points.
  if (value === null || (value === 0 && props.icon)) return null;
  return <Fact {...props}>{amount.format(value)}</Fact>;
}

export function MoneyChip({ label, value }: ChipProps<string>) {
  return value ? <Fact label={label}>{formatMoney(value)}</Fact> : null;
}

export function FileChip({ label, value }: ChipProps<string>) {
  return value ? <Paperclip role="img" aria-label={label} className="size-3.5" /> : null;
}

/** A deadline turns red once it has passed, unless it is inside something marked `data-settled`. */
export function DateChip({ label, value, deadline }: ChipProps<string> & { deadline?: boolean }) {
  if (!value) return null;
  const timed = value.includes("T");
  const date = new Date(timed ? value : `${value}T23:59:59`);
  const now = new Date();
  const late = deadline && date < now;
  return (
    <Fact
      label={label}
      icon={timed ? Clock : CalendarDays}
      className={clsx(late && "not-in-data-settled:font-medium not-in-data-settled:text-danger")}
    >
      <time dateTime={value}>
        {date.toLocaleString(undefined, {
          month: "short",
          day: "numeric",
          year: Math.abs(date.getTime() - now.getTime()) < HALF_YEAR_MS ? undefined : "numeric",
          ...(timed && { hour: "numeric", minute: "2-digit" }),
        })}
      </time>
    </Fact>
  );
}

/** A rating out of five. */
export function StarsChip({ label, value }: ChipProps<number>) {
  if (value === null) return null;
  const rounded = amount.format(Math.round(value * 10) / 10);
  const five = [1, 2, 3, 4, 5].map((n) => (
    <Star key={n} className="size-3.5 fill-current" strokeWidth={1} />
  ));
  return (
    <span
      role="img"
      aria-label={`${label}: ${rounded} of 5`}
      className="inline-flex items-center gap-1.5"
    >
      <span className="relative flex text-line-strong">
        {five}
        <span
          className="absolute flex overflow-hidden text-amber-500"
          style={{ width: `${Math.min(Math.max(value, 0), 5) * 20}%` }}
        >
          {five}
        </span>
      </span>
      <span className="text-xs font-medium text-muted">{rounded}</span>
    </span>
  );
}
