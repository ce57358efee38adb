import clsx from "clsx";
import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { formatNumber } from "@/lib/format";
import { HUES, hueStyle } from "../ui/Badge";
import type { Column } from "./useBoard";

const BUTTON =
  "flex min-h-9 w-full items-center gap-1.5 rounded-lg px-2 text-left font-medium transition-colors hover:bg-surface";

interface BoardColumnProps {
  column: Column<unknown>;
  position: number;
  singular: string;
  /** While a card is held, a column is `closed` to it, or its `target`. */
  state: "loading" | "idle" | "closed" | "target";
  dropsLast: boolean;
  /** There are too many columns to fit, so they may as well be wide. */
  roomy: boolean;
  /** Its cards are finished, so none of them is late. */
  settled: boolean;
  onAdd?: () => void;
  onMore: () => void;
  children: ReactNode;
}

export function BoardColumn(props: BoardColumnProps) {
  const { column, state, onAdd } = props;
  const hidden = column.total - column.items.length;
  return (
    <section
      aria-label={column.title}
      data-column={props.position}
      data-settled={props.settled || undefined}
      className={clsx(
        "flex min-h-[clamp(24rem,100dvh-13rem,40rem)] min-w-[min(18rem,78vw)] flex-1 basis-0 snap-start flex-col gap-2 rounded-2xl border p-2 transition",
        "bg-[color-mix(in_oklab,oklch(var(--tone-ground)_var(--hue))_45%,var(--color-subtle))] text-[oklch(var(--tone-text)_var(--hue))]",
        props.roomy ? "sm:min-w-60" : "sm:min-w-44",
        state === "target" ? "border-current" : "border-current/10",
        state === "closed" && "opacity-35 grayscale",
      )}
      style={hueStyle(HUES[column.tone ?? "blue"])}
    >
      <div className="flex items-center gap-2 px-2 py-1.5">
        <span
          className={clsx(
            "size-2.5 shrink-0 rounded-full",
            column.tone
              ? "bg-[oklch(0.66_0.17_var(--hue))]"
              : "border border-dashed border-current",
          )}
        />
        <h2 className="truncate font-sans text-sm font-semibold text-ink">{column.title}</h2>
        {state !== "loading" && (
          <span className="rounded-full bg-surface px-2 text-xs/5 font-semibold tabular-nums ring-1 ring-current/10">
            {formatNumber(column.total)}
          </span>
        )}
      </div>
      {state === "loading" && (
        <div className="h-28 rounded-xl bg-surface motion-safe:animate-pulse" />
      )}
      {props.children}
      {props.dropsLast && <div className="-mt-1.5 -mb-1.5 h-1 rounded-full bg-accent" />}
      {state !== "loading" && column.total === 0 && (
        <p className="rounded-xl border border-dashed border-current/25 px-2 py-7 text-center text-xs">
          Nothing here
        </p>
      )}
      {hidden > 0 && (
        <button type="button" className={clsx(BUTTON, "justify-center")} onClick={props.onMore}>
          Show more ({formatNumber(hidden)})
        </button>
      )}
      {onAdd && (
        <button type="button" className={BUTTON} onClick={onAdd}>
          <Plus /> <span className="truncate">Add {props.singular}</span>
        </button>
      )}
    </section>
  );
}
