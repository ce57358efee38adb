import type { LucideIcon } from "lucide-react";
import { type ReactNode, useId } from "react";
import { type Format, formatPlain } from "./frame";

interface FigureProps {
  title: string;
  /** Undefined while it loads, and null if there is none. */
  value?: ReactNode;
  format?: Format;
  icon?: LucideIcon;
  /** A line under the number. */
  hint?: ReactNode;
}

/** One number that matters. */
export function Figure({ title, value, format, icon: Icon, hint }: FigureProps) {
  const id = useId();
  const numeric = typeof value === "number" || (format && typeof value === "string");
  return (
    <div
      role="group"
      aria-labelledby={id}
      aria-busy={value === undefined}
      className="card flex min-w-0 items-start gap-3 p-4 sm:p-5"
    >
      <div className="min-w-0 flex-1">
        <p id={id} className="font-medium text-muted">
          {title}
        </p>
        {value === undefined ? (
          <div className="mt-2 h-9 w-20 rounded-lg bg-line motion-safe:animate-pulse" />
        ) : (
          <p className="mt-2 text-2xl/9 font-semibold tracking-tight tabular-nums sm:text-3xl/9">
            {numeric ? (format ?? formatPlain)(Number(value)) : (value ?? "—")}
          </p>
        )}
        {hint && <p className="mt-1 text-xs text-muted">{hint}</p>}
      </div>
      {Icon && (
        <span className="grid size-10 shrink-0 place-items-center rounded-xl bg-tint text-accent max-sm:hidden">
          <Icon className="size-5" />
        </span>
      )}
    </div>
  );
}
