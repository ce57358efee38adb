import clsx from "clsx";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Resource, RowRef } from "@/lib/resource";

/** What an entry shows beside its name. Each is drawn from the row. */
export interface Parts<Row> {
  cover?: (row: Row) => string | null;
  excerpt?: (row: Row) => string | null;
  badges?: (row: Row) => ReactNode;
  facts?: (row: Row) => ReactNode;
  people?: (row: Row) => ReactNode;
}

interface RowLinkProps {
  resource: Pick<Resource, "path">;
  row: RowRef;
  className?: string;
}

/** A row's name. It stretches over the nearest positioned box, so that all of that is the link. */
export function RowLink({ resource, row, className }: RowLinkProps) {
  return (
    <Link
      to={`${resource.path}/${row.id}`}
      dir="auto"
      draggable={false}
      className={clsx("after:absolute after:inset-0", className)}
    >
      {row.label}
    </Link>
  );
}

/** A wrapping line of small things, which takes no room if they are all blank. */
export function Chips({ className, children }: { className?: string; children: ReactNode }) {
  return (
    <div className={clsx("flex min-w-0 flex-wrap items-center gap-1.5 empty:hidden", className)}>
      {children}
    </div>
  );
}

export function Facts({ className, children }: { className?: string; children: ReactNode }) {
  return (
    <div
      className={clsx(
        "flex min-w-0 flex-wrap items-center gap-x-3 gap-y-1.5 text-xs text-muted empty:hidden",
        className,
      )}
    >
      {children}
    </div>
  );
}

/** The first paragraph of a text, without Markdown's headings and marks. */
export function Excerpt({ text, className }: { text?: string | null; className?: string }) {
  const plain = text
    ?.slice(0, 600)
    .replace(/!?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/^[ \t]*(#{1,6} .*|([-*+>]|\d+\.) (\[[ x]\] )?|```.*)/gm, "")
    .replace(/(\*\*|\*|~~|`)(\S(?:.*?\S)?)\1/g, "$2")
    .trim()
    .split(/\n\s*\n/)[0];
  if (!plain) return null;
  return (
    <p dir="auto" className={clsx("text-muted", className)}>
      {plain}
    </p>
  );
}

/** Plain text in full, with its line breaks. */
export function Paragraph({ text, strong }: { text: string | null; strong?: boolean }) {
  if (!text) return null;
  return (
    <p
      dir="auto"
      className={clsx("leading-relaxed whitespace-pre-wrap", strong && "font-semibold")}
    >
      {text}
    </p>
  );
}
