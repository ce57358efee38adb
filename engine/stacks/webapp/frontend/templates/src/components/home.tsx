import { ArrowRight, Lock, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { APP_SUMMARY, APP_TITLE } from "@/config";
import { formatNumber } from "@/lib/format";
import { useDocumentTitle } from "@/lib/hooks";
import { useRows } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { Avatar } from "./ui/Avatar";
import { ButtonLink } from "./ui/Button";
import { ErrorState, LoadingRows } from "./ui/States";

// A count and its recent rows ask the same question, so they share one request.
const RECENT = { page_size: 5 };

interface HeroProps {
  greeting: string;
  /** What the app is mainly about. */
  resource: Resource;
  children: ReactNode;
}

export function Hero({ greeting, resource, children }: HeroProps) {
  useDocumentTitle();
  return (
    <section className="card relative overflow-hidden bg-linear-110 from-surface from-35% to-tint p-6 sm:p-10">
      <div
        aria-hidden
        className="absolute top-1/2 right-36 hidden place-items-center *:absolute md:grid"
      >
        <span className="size-96 rounded-full border border-accent/10" />
        <span className="size-68 rounded-full border border-accent/15 bg-accent/3" />
        <span className="size-42 rounded-full border border-accent/20 bg-accent/5" />
        <span className="grid size-20 rotate-6 place-items-center rounded-3xl bg-primary text-on-primary shadow-xl shadow-primary/30">
          <resource.icon className="size-9" />
        </span>
      </div>
      <div className="relative md:pr-64">
        <p className="font-semibold text-accent">{greeting}</p>
        <h1 className="mt-1.5 text-3xl font-bold tracking-tight sm:text-4xl">{APP_TITLE}</h1>
        {APP_SUMMARY && (
          <p className="mt-3 max-w-xl text-base text-pretty text-muted">{APP_SUMMARY}</p>
        )}
        <div className="mt-6 flex flex-wrap gap-3">
          <ButtonLink to={resource.path} variant="primary">
            <span className="truncate">Browse {resource.plural}</span> <ArrowRight />
          </ButtonLink>
          {children}
        </div>
      </div>
    </section>
  );
}

/** `locked` is for rows that this visitor may not read. */
export function CountCard({ resource, locked }: { resource: Resource; locked?: boolean }) {
  const { data, isLoading } = useRows(resource, RECENT, !locked);
  return (
    <Link
      to={resource.path}
      aria-busy={isLoading}
      className="card flex min-w-0 grow basis-36 gap-x-4 gap-y-3 p-4 transition hover:border-accent/40 hover:shadow-md max-sm:flex-col sm:basis-48 sm:items-center sm:p-5"
    >
      <span className="grid size-11 shrink-0 place-items-center rounded-xl bg-tint text-accent">
        <resource.icon className="size-5" />
      </span>
      <span className="min-w-0">
        <span className="block truncate text-muted">{resource.title}</span>
        {locked ? (
          <span className="flex h-8 items-center gap-1.5 font-medium whitespace-nowrap">
            <Lock className="size-3.5" /> Sign in to see
          </span>
        ) : (
          <span className="block text-2xl font-semibold tracking-tight">
            {data ? formatNumber(data.total) : "–"}
          </span>
        )}
      </span>
    </Link>
  );
}

interface RecentRowsProps<Row extends BaseRow> {
  resource: Resource<Row>;
  /** Shown under a row's label. */
  note?: (row: Row) => ReactNode;
  /** Shown at a row's end. */
  aside?: (row: Row) => ReactNode;
}

export function RecentRows<Row extends BaseRow>({ resource, note, aside }: RecentRowsProps<Row>) {
  const { data, error, refetch } = useRows(resource, RECENT);
  return (
    <section className="card flex min-w-0 grow basis-104 flex-col overflow-hidden">
      <div className="flex items-center justify-between gap-4 border-b px-5 py-4">
        <h2 className="truncate text-base font-semibold">Latest {resource.plural}</h2>
        <Link
          to={resource.path}
          aria-label={`View all ${resource.plural}`}
          className="link shrink-0"
        >
          View all
        </Link>
      </div>
      {error ? (
        <ErrorState error={error} onRetry={refetch} heading="h3" />
      ) : !data ? (
        <LoadingRows />
      ) : data.total === 0 ? (
        <div className="my-auto space-y-3 px-5 py-10 text-center">
          <p className="text-muted">No {resource.plural} yet.</p>
          <ButtonLink small to={`${resource.path}/new`}>
            <Plus /> Add the first
          </ButtonLink>
        </div>
      ) : (
        <ul className="divide-y">
          {data.items.map((row) => (
            <li key={row.id}>
              <Link
                to={`${resource.path}/${row.id}`}
                className="flex items-center gap-3 px-5 py-3 -outline-offset-2 transition-colors hover:bg-subtle"
              >
                <Avatar row={row} icon={resource.icon} />
                <span className="min-w-0 flex-1">
                  <span className="block truncate font-medium">{row.label}</span>
                  <span className="block truncate text-xs text-muted">{note?.(row)}</span>
                </span>
                <span className="max-w-2/5 truncate text-muted has-data-blank:hidden">
                  {aside?.(row)}
                </span>
              </Link>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
