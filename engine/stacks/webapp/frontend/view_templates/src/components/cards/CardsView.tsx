import clsx from "clsx";
import type { ComponentType } from "react";
import { formatMoney } from "@/lib/format";
import type { BaseRow, Resource } from "@/lib/resource";
import { Cover } from "../Cover";
import { Listing } from "../views/Listing";
import { Chips, Excerpt, Facts, type Parts, RowLink } from "../views/parts";
import type { ViewProps } from "../views/rows";

const STEP = 24;

interface CardsViewProps<Row extends BaseRow> extends ViewProps, Parts<Row> {
  resource: Resource<Row>;
  /** What a row with no name is about, which titles its card. */
  subject?: (row: Row) => { label: string } | null;
  /** Leaves out the band at the top. */
  plain?: boolean;
  price?: (row: Row) => string | null;
  actions?: ComponentType<{ row: Row; small?: boolean }>;
}

export function CardsView<Row extends BaseRow>(props: CardsViewProps<Row>) {
  const { resource, params, limit, cover } = props;
  // Four to a line, if that leaves no gap in a short list.
  const inFours = limit ? limit % 4 === 0 : cover !== undefined;
  return (
    <Listing resource={resource} params={params} limit={limit} step={STEP}>
      {(rows) => (
        <div
          className={clsx(
            "grid gap-3 @lg:gap-5 @2xl:grid-cols-3",
            cover ? "grid-cols-2" : "grid-cols-1 @lg:grid-cols-2",
            inFours && "@4xl:grid-cols-4",
          )}
        >
          {rows.map((row) => (
            <RowCard key={row.id} {...props} row={row} />
          ))}
        </div>
      )}
    </Listing>
  );
}

function RowCard<Row extends BaseRow>(props: CardsViewProps<Row> & { row: Row }) {
  const { resource, row, cover, excerpt, badges, facts, people, actions: Actions } = props;
  const subject = props.subject?.(row);
  const price = props.price?.(row);
  return (
    // Cards side by side share their three rows, so prices line up whichever have buttons.
    <article className="card group relative row-span-3 grid min-w-0 grid-cols-1 grid-rows-subgrid gap-0! overflow-hidden transition hover:shadow-lg motion-safe:hover:-translate-y-0.5">
      <div className="overflow-hidden">
        {!props.plain && (
          <Cover
            src={cover?.(row)}
            label={row.label}
            icon={resource.icon}
            className={clsx(
              "w-full transition duration-300 motion-safe:group-hover:scale-105",
              cover ? "aspect-5/4" : "h-24",
            )}
          />
        )}
      </div>
      <div className="flex flex-1 flex-col gap-2 p-3 @lg:p-4">
        <Chips>{badges?.(row)}</Chips>
        <h2 className="flex flex-wrap items-baseline gap-x-2 text-base/snug font-semibold @lg:text-[1.0625rem]/snug">
          {subject && (
            <span dir="auto" className="line-clamp-2">
              {subject.label}
            </span>
          )}
          <RowLink
            resource={resource}
            row={row}
            className={clsx("line-clamp-2", subject && "text-xs font-normal text-muted")}
          />
        </h2>
        <Excerpt text={excerpt?.(row)} className="line-clamp-2" />
        <div className="mt-auto flex flex-wrap items-center justify-between gap-x-3 gap-y-2 pt-1">
          <Facts>{facts?.(row)}</Facts>
          {people?.(row)}
        </div>
        {price && (
          <p className="text-lg font-semibold tracking-tight tabular-nums">{formatMoney(price)}</p>
        )}
      </div>
      <div className="min-w-0">
        {Actions && (
          <div className="relative flex flex-wrap gap-2 px-3 pb-3 *:flex-auto empty:hidden @lg:px-4 @lg:pb-4">
            <Actions row={row} small />
          </div>
        )}
      </div>
    </article>
  );
}
