import clsx from "clsx";
import { type ReactNode, useId } from "react";
import { useDocumentTitle } from "@/lib/hooks";
import { ErrorNote, ErrorState, LoadingRows } from "./ui/States";

interface LoadedProps<Data> {
  of: { data: Data | undefined; error: Error | null; isLoading: boolean; refetch: () => unknown };
  children: ReactNode | ((data: Data) => ReactNode);
}

/** Shows a query's failure or its loading, and then the children. */
export function Loaded<Data>({ of: query, children }: LoadedProps<Data>) {
  if (query.error) return <ErrorState error={query.error} onRetry={query.refetch} />;
  if (query.isLoading) return <LoadingRows />;
  if (typeof children !== "function") return children;
  return query.data === undefined ? null : children(query.data);
}

interface PageHeroProps {
  eyebrow?: ReactNode;
  title: string;
  text?: ReactNode;
  /** Stands beside the headline, and under it on a phone. */
  aside?: ReactNode;
  className?: string;
  children?: ReactNode;
}

/** A page's opening, with its h1. */
export function PageHero({ eyebrow, title, text, aside, className, children }: PageHeroProps) {
  useDocumentTitle();
  return (
    <header className={clsx("grid items-center gap-8", aside && "lg:grid-cols-2", className)}>
      <div className="min-w-0 space-y-4">
        {eyebrow && <p className="eyebrow">{eyebrow}</p>}
        <h1 className="text-4xl font-bold tracking-tight text-balance sm:text-5xl">{title}</h1>
        {text && <p className="max-w-xl text-base text-muted">{text}</p>}
        {children}
      </div>
      {aside && <div className="min-w-0">{aside}</div>}
    </header>
  );
}

interface TitledSectionProps {
  title: string;
  action?: ReactNode;
  className?: string;
  children?: ReactNode;
}

export function TitledSection({ title, action, className, children }: TitledSectionProps) {
  const id = useId();
  return (
    <section aria-labelledby={id} className={clsx("min-w-0 space-y-3", className)}>
      <div className="spread">
        <h2 id={id} className="text-lg font-semibold tracking-tight">
          {title}
        </h2>
        {action}
      </div>
      {children}
    </section>
  );
}

interface FilterChipsProps<Value> {
  label: string;
  /** The empty string is no filter. */
  value: Value | "";
  onChange: (value: NoInfer<Value> | "") => void;
  options: readonly (Value | { value: Value; label?: string })[];
  count?: (value: NoInfer<Value>) => number | undefined;
  /** The text of a first chip that clears the filter. */
  all?: string;
}

export function FilterChips<Value extends string>(props: FilterChipsProps<Value>) {
  const { label, value: chosen, onChange, options, count, all } = props;

  function chip(value: Value | "", text: string, number?: number) {
    const pressed = value === chosen;
    return (
      <button
        key={value}
        type="button"
        aria-pressed={pressed}
        onClick={() => onChange(value)}
        className={clsx(
          "rounded-full border px-3 py-1.5 font-medium",
          pressed ? "bg-primary text-on-primary" : "bg-surface text-ink hover:bg-tint",
        )}
      >
        {text} {number !== undefined && <span className="font-bold tabular-nums">{number}</span>}
      </button>
    );
  }

  return (
    <div role="group" aria-label={label} className="row">
      {all && chip("", all)}
      {options.map((option) => {
        const item = typeof option === "string" ? { value: option, label: option } : option;
        return chip(item.value, item.label ?? item.value, count?.(item.value));
      })}
    </div>
  );
}

/** Terms and their values. Those with no value are left out. */
export function KeyFacts({ items }: { items: Record<string, ReactNode> }) {
  const known = Object.entries(items).filter(([, value]) => value || value === 0);
  return (
    <dl className="divide-y">
      {known.map(([term, value]) => (
        <div key={term} className="flex justify-between gap-4 py-2">
          <dt className="text-muted">{term}</dt>
          <dd className="min-w-0 text-right font-medium">{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface ProgressBarProps {
  label: string;
  value: number;
  max?: number;
}

export function ProgressBar({ label, value, max = 100 }: ProgressBarProps) {
  const percent = Math.round(Math.min(Math.max(value / max || 0, 0), 1) * 100);
  return (
    <div
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
      className="h-2 w-full overflow-hidden rounded-full bg-line"
    >
      <div className="h-full rounded-full bg-accent" style={{ width: `${percent}%` }} />
    </div>
  );
}

interface RunOutcomeProps {
  of: { message: string; error: string };
  label?: string;
}

/** How the last change of a `useRun` ended. The status is always there, so that it is announced. */
export function RunOutcome({ of: { message, error }, label }: RunOutcomeProps) {
  return (
    <>
      <p
        role="status"
        aria-label={label}
        className={message ? "rounded-lg border bg-tint p-3 font-medium text-ink" : "sr-only"}
      >
        {message}
      </p>
      {error && <ErrorNote>{error}</ErrorNote>}
    </>
  );
}
