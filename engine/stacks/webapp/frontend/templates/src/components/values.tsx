import { Link } from "react-router";
import { formatDate, formatDateTime, formatMoney, formatNumber } from "@/lib/format";
import type { RowRef } from "@/lib/resource";
import { Badge, type Choice } from "./ui/Badge";

interface ValueProps<T> {
  value: T | null;
}

function Blank() {
  return (
    <span data-blank className="text-muted">
      —
    </span>
  );
}

export function TextValue({ value }: ValueProps<string>) {
  return value ? <span dir="auto">{value}</span> : <Blank />;
}

export function LongTextValue({ value }: ValueProps<string>) {
  if (!value) return <Blank />;
  return (
    <p dir="auto" className="leading-relaxed font-normal whitespace-pre-wrap">
      {value}
    </p>
  );
}

export function NumberValue({ value }: ValueProps<number>) {
  return value === null ? <Blank /> : <span className="tabular-nums">{formatNumber(value)}</span>;
}

export function MoneyValue({ value }: ValueProps<string>) {
  return value ? <span className="tabular-nums">{formatMoney(value)}</span> : <Blank />;
}

export function BooleanValue({ value }: { value: boolean }) {
  return value ? <Badge tone="green">Yes</Badge> : <Badge>No</Badge>;
}

export function DateValue({ value }: ValueProps<string>) {
  return value ? <time dateTime={value}>{formatDate(value)}</time> : <Blank />;
}

export function DateTimeValue({ value }: ValueProps<string>) {
  return value ? <time dateTime={value}>{formatDateTime(value)}</time> : <Blank />;
}

export function EmailValue({ value }: ValueProps<string>) {
  if (!value) return <Blank />;
  return (
    <a href={`mailto:${encodeURIComponent(value).replace("%40", "@")}`} className="link">
      {value}
    </a>
  );
}

export function PhoneValue({ value }: ValueProps<string>) {
  if (!value) return <Blank />;
  return (
    <a href={`tel:${value.replace(/[^\d+]/g, "")}`} className="link">
      {value}
    </a>
  );
}

export function UrlValue({ value }: ValueProps<string>) {
  if (!value || !/^https?:\/\//i.test(value)) return <TextValue value={value} />;
  return (
    <a href={value} target="_blank" rel="noreferrer" className="link">
      {value.replace(/^https?:\/\/(www\.)?|\/$/gi, "")}
    </a>
  );
}

export function ChoiceValue({
  value,
  choices,
}: ValueProps<string> & { choices: readonly Choice[] }) {
  if (!value) return <Blank />;
  return <Badge tone={choices.find((choice) => choice.value === value)?.tone}>{value}</Badge>;
}

interface ReferenceValueProps extends ValueProps<RowRef> {
  /** The list that the row belongs to. Without it, the row is named but not linked. */
  path?: string;
}

export function ReferenceValue({ value, path }: ReferenceValueProps) {
  if (!value || !path) return <TextValue value={value?.label ?? null} />;
  return (
    <Link to={`${path}/${value.id}`} className="link">
      {value.label}
    </Link>
  );
}
