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
  const price = props.price?.(row);
  return (
    <article className="card group relative flex min-w-0 flex-col overflow-hidden transition hover:shadow-lg motion-safe:hover:-translate-y-0.5">
      <div className="overflow-hidden">
        <Cover
          src={cover?.(row)}
          label={row.label}
          icon={resource.icon}
          className={clsx(
            "w-full transition duration-300 motion-safe:group-hover:scale-105",
            cover ? "aspect-5/4" : "h-24",
          )}
        />
      </div>
      <div className="flex flex-1 flex-col gap-2 p-3 @lg:p-4">
        <Chips>{badges?.(row)}</Chips>
        <h2 className="text-base/snug font-semibold @lg:text-[1.0625rem]/snug">
          <RowLink resource={resource} row={row} className="line-clamp-2" />
        </h2>
        <Excerpt text={excerpt?.(row)} className="line-clamp-2" />
        <div className="mt-auto flex flex-wrap items-center justify-between gap-x-3 gap-y-2 pt-1">
          {price && (
            <p className="text-lg font-semibold tracking-tight tabular-nums">
              {formatMoney(price)}
            </p>
          )}
          <Facts>{facts?.(row)}</Facts>
          {people?.(row)}
        </div>
        {Actions && (
          <div className="relative flex flex-wrap gap-2 pt-1 *:flex-auto empty:hidden">
            <Actions row={row} small />
          </div>
        )}
      </div>
    </article>
  );
}
