import { useDraggable } from "@dnd-kit/core";
import clsx from "clsx";
import { type KeyboardEvent, type ReactNode, useEffect } from "react";
import type { BaseRow, Resource } from "@/lib/resource";
import { Cover } from "../Cover";
import { Chips, Excerpt, Facts, type Parts, RowLink } from "../views/parts";

interface BoardCardProps {
  row: BaseRow;
  /** The id of the text that explains the keys. */
  help: string;
  held?: "pointer" | "keyboard";
  dropsBefore: boolean;
  takesFocus: boolean;
  onKey: (event: KeyboardEvent) => void;
  onBlur: () => void;
  children: ReactNode;
}

export function BoardCard(props: BoardCardProps) {
  const { row, held, takesFocus } = props;
  const { node, setNodeRef, listeners } = useDraggable({
    id: row.id,
    data: { item: row },
    disabled: !row.can_edit,
  });
  // In another column a card is a new element, and the focus would be lost with the old one.
  useEffect(() => {
    if (takesFocus && document.activeElement === document.body) node.current?.focus();
  }, [takesFocus, node]);

  return (
    <div className="relative">
      {props.dropsBefore && (
        <div className="absolute inset-x-0 -top-1.5 h-1 rounded-full bg-accent" />
      )}
      <article
        ref={setNodeRef}
        data-id={row.id}
        aria-label={row.label}
        {...(row.can_edit && { ...listeners, tabIndex: 0, "aria-describedby": props.help })}
        onKeyDown={(event) => event.target === event.currentTarget && props.onKey(event)}
        onBlur={props.onBlur}
        className={clsx(
          "group relative touch-manipulation rounded-xl border bg-surface text-ink shadow-xs transition select-none [-webkit-touch-callout:none]",
          "hover:border-line-strong hover:shadow-md",
          held === "pointer" && "opacity-40",
          held === "keyboard" && "rotate-1 shadow-xl",
        )}
      >
        {props.children}
      </article>
    </div>
  );
}

interface CardFaceProps<Row extends BaseRow> extends Parts<Row> {
  resource: Resource<Row>;
  row: Row;
}

/** What a card shows. Its children go in the top corner. */
export function CardFace<Row extends BaseRow>(
  props: CardFaceProps<Row> & { children?: ReactNode },
) {
  const { resource, row, cover, excerpt, badges, facts, people, children } = props;
  const picture = cover?.(row);
  const key = resource.prefix && `${resource.prefix}-${row.id}`;
  const keyed = key && key !== row.label;
  return (
    <>
      {picture && (
        <Cover src={picture} label={row.label} className="h-28 w-full rounded-t-[inherit]" />
      )}
      <div className="flex flex-col gap-2 p-3">
        <div className="flex items-start gap-1">
          <div className="min-w-0 flex-1">
            {keyed && <p className="mb-1 text-xs font-medium text-muted tabular-nums">{key}</p>}
            <RowLink
              resource={resource}
              row={row}
              className="line-clamp-3 leading-snug font-medium"
            />
          </div>
          <div className={clsx("-mt-1 -mr-1.5", keyed && "-ml-7")}>{children}</div>
        </div>
        <Excerpt text={excerpt?.(row)} className="line-clamp-2 text-xs" />
        <Chips>{badges?.(row)}</Chips>
        <div className="flex items-end gap-2 not-has-[span]:hidden">
          <Facts className="min-h-6">{facts?.(row)}</Facts>
          <div className="ml-auto flex gap-1">{people?.(row)}</div>
        </div>
      </div>
    </>
  );
}
