import clsx from "clsx";
import type { ComponentType, ReactNode } from "react";
import type { BaseRow, Resource, RowRef } from "@/lib/resource";
import { Cover } from "../Cover";
import { Ago } from "../views/Ago";
import { Face } from "../views/chips";
import { Listing } from "../views/Listing";
import { Chips, Excerpt, Facts, type Parts, RowLink } from "../views/parts";
import type { ViewProps } from "../views/rows";

const STEP = 12;

interface FeedViewProps<Row extends BaseRow> extends ViewProps, Parts<Row> {
  resource: Resource<Row>;
  author?: (row: Row) => RowRef | null;
  /** When it came out. Without this, when it was added. */
  time?: (row: Row) => string | null;
  /** The order, unless `params` has one. */
  sort?: string;
  /** The whole text, for rows that have no title of their own. */
  body?: (row: Row) => ReactNode;
  actions?: ComponentType<{ row: Row; small?: boolean }>;
}

export function FeedView<Row extends BaseRow>(props: FeedViewProps<Row>) {
  const { resource, params, limit, sort, body } = props;
  // A few articles stand side by side, as on a front page.
  const abreast = Boolean(limit) && !body;
  return (
    <Listing
      resource={resource}
      params={{ ...params, sort: params?.sort || sort }}
      limit={limit}
      step={STEP}
    >
      {(rows) => (
        <div
          className={clsx(
            "grid grid-cols-1 gap-5",
            abreast && (limit === 2 || limit === 4 ? "@2xl:grid-cols-2" : "@2xl:grid-cols-3"),
            body && "mx-auto max-w-2xl",
          )}
        >
          {rows.map((row) => (
            <FeedEntry key={row.id} {...props} row={row} wide={!abreast && !body} />
          ))}
        </div>
      )}
    </Listing>
  );
}

function FeedEntry<Row extends BaseRow>(props: FeedViewProps<Row> & { row: Row; wide: boolean }) {
  const {
    resource,
    row,
    wide,
    cover,
    excerpt,
    body,
    badges,
    facts,
    people,
    actions: Actions,
  } = props;
  const author = props.author?.(row);
  const picture = cover?.(row);
  return (
    <article
      className={clsx(
        "card relative flex flex-col overflow-hidden transition hover:shadow-md",
        wide && "@2xl:flex-row",
      )}
    >
      {cover && !body && (
        <div
          className={clsx(
            "relative aspect-video shrink-0",
            wide && "@2xl:aspect-auto @2xl:min-h-56 @2xl:w-1/3",
          )}
        >
          <Cover
            src={picture}
            label={row.label}
            icon={resource.icon}
            className="absolute inset-0 size-full"
          />
        </div>
      )}
      <div
        className={clsx(
          "flex min-w-0 flex-1 flex-col gap-3 p-5",
          wide && "justify-center @2xl:p-7",
        )}
      >
        <div className="flex items-center gap-2 text-muted">
          {author && (
            <>
              <Face person={author} className="size-7 text-[0.6875rem]" />
              <span className="truncate font-medium text-ink">{author.label}</span>
              <span aria-hidden>·</span>
            </>
          )}
          <span className="shrink-0">
            <Ago iso={props.time?.(row) ?? row.created_at} />
          </span>
          {body && <RowLink resource={resource} row={row} className="ml-auto truncate text-xs" />}
        </div>
        {body ? (
          <>
            <div className="text-base [&_a]:relative">{body(row)}</div>
            {picture && (
              <Cover src={picture} label={row.label} className="aspect-video w-full rounded-xl" />
            )}
          </>
        ) : (
          <>
            <h2
              className={clsx(
                "text-xl/snug font-semibold tracking-tight",
                wide && "@2xl:text-2xl/snug",
              )}
            >
              <RowLink resource={resource} row={row} />
            </h2>
            <Excerpt
              text={excerpt?.(row)}
              className="line-clamp-3 max-w-3xl text-[0.9375rem]/relaxed"
            />
          </>
        )}
        <div className="flex flex-wrap items-center gap-3 not-has-[span,button]:hidden">
          <Chips>{badges?.(row)}</Chips>
          <Facts>{facts?.(row)}</Facts>
          {people?.(row)}
          {Actions && (
            <div className="relative ml-auto flex flex-wrap gap-2">
              <Actions row={row} small />
            </div>
          )}
        </div>
      </div>
    </article>
  );
}
