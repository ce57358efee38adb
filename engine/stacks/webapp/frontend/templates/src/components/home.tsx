import { ArrowRight, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { APP_SUMMARY, APP_TITLE } from "@/config";
import { useCanCreate, useCanRead } from "@/lib/access";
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
  /** The first steps on offer. */
  children: ReactNode;
}

export function Hero({ greeting, resource, children }: HeroProps) {
  useDocumentTitle();
  return (
    <section className="card relative overflow-hidden bg-linear-110 from-surface from-35% to-tint p-6 sm:px-10 sm:py-8">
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
        <div className="mt-6 flex flex-wrap gap-3">{children}</div>
      </div>
    </section>
  );
}

export function CountCard({ resource }: { resource: Resource }) {
  const enabled = useCanRead(resource);
  const { data, isLoading } = useRows(resource, RECENT, { enabled });
  if (!enabled) return null;
  return (
    <Link
      to={resource.path}
      aria-busy={isLoading}
      className="card flex min-w-0 grow basis-26 gap-x-4 gap-y-2 p-3 transition hover:border-accent/40 hover:shadow-md max-sm:flex-col sm:basis-44 sm:items-center sm:p-4"
    >
      <span className="grid size-9 shrink-0 place-items-center rounded-xl bg-tint text-accent sm:size-11">
        <resource.icon className="size-5" />
      </span>
      <span className="min-w-0">
        <span className="block truncate text-muted max-sm:text-xs">{resource.title}</span>
        <span className="block text-2xl font-semibold tracking-tight">
          {data ? formatNumber(data.total) : "–"}
        </span>
      </span>
    </Link>
  );
}

/** The first steps with the app's main rows, as far as this viewer may take them. */
export function FirstSteps({ resource }: { resource: Resource }) {
  const canRead = useCanRead(resource);
  const canCreate = useCanCreate(resource);
  return (
    <>
      {canRead && (
        <ButtonLink to={resource.path} variant="primary">
          <span className="truncate">Browse {resource.plural}</span>
          <ArrowRight />
        </ButtonLink>
      )}
      {canCreate && (
        <ButtonLink to={`${resource.path}/new`} variant={canRead ? "secondary" : "primary"}>
          <Plus />
          <span className="truncate">New {resource.singular}</span>
        </ButtonLink>
      )}
    </>
  );
}

/** The app's main rows, in their own view. */
export function Spotlight({ resource, children }: { resource: Resource; children: ReactNode }) {
  if (!useCanRead(resource)) return null;
  return (
    <section>
      <div className="mb-3 flex items-center justify-between gap-4">
        <h2 className="truncate text-lg font-semibold tracking-tight">{resource.title}</h2>
        <Link
          to={resource.path}
          aria-label={`View all ${resource.plural}`}
          className="link shrink-0"
        >
          View all
        </Link>
      </div>
      {children}
    </section>
  );
}

interface RecentRowsProps<Row extends BaseRow> {
  resource: Resource<Row>;
  /** Shown under a row's label. */
  note?: (row: Row) => ReactNode;
  /** Shown at a row's end. */
  aside?: (row: Row) => ReactNode;
  picture?: (row: Row) => string | null;
}

export function RecentRows<Row extends BaseRow>(props: RecentRowsProps<Row>) {
  const { resource, note, aside, picture } = props;
  const enabled = useCanRead(resource);
  const canCreate = useCanCreate(resource);
  const { data, error, refetch } = useRows(resource, RECENT, { enabled });
  if (!enabled || (data?.total === 0 && !canCreate)) return null;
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
                <Avatar row={row} icon={resource.icon} src={picture?.(row)} />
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
