import { Plus, Search, SearchX, SlidersHorizontal } from "lucide-react";
import { type ComponentType, type ReactNode, useState } from "react";
import { useRows } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { PageHeader } from "../layout/PageHeader";
import { Button, ButtonLink } from "../ui/Button";
import { EmptyState, ErrorState, LoadingRows } from "../ui/States";
import type { GridProps } from "./DataGrid";
import { Pager } from "./Pager";
import { ParamInput } from "./ParamInput";
import { useListParams } from "./useListParams";

interface ListViewProps<Row extends BaseRow> {
  resource: Resource<Row>;
  table: ComponentType<GridProps<Row>>;
  description?: string;
  /** The filters. */
  children?: ReactNode;
}

export function ListView<Row extends BaseRow>(props: ListViewProps<Row>) {
  const { resource, description, children } = props;
  return (
    <>
      <PageHeader title={resource.title} description={description}>
        <ButtonLink to={`${resource.path}/new`} variant="primary">
          <Plus /> <span className="truncate">New {resource.singular}</span>
        </ButtonLink>
      </PageHeader>
      <div className="card @container overflow-hidden">
        <Toolbar plural={resource.plural}>{children}</Toolbar>
        <Results {...props} />
      </div>
    </>
  );
}

function Toolbar({ plural, children }: { plural: string; children?: ReactNode }) {
  const { filterCount, clear } = useListParams();
  const [open, setOpen] = useState(filterCount > 0);
  return (
    <div role="search" className="border-b p-4 sm:px-5">
      <div className="flex gap-2">
        <div className="relative mr-auto max-w-sm flex-1">
          <Search className="pointer-events-none absolute top-3 left-3 text-muted" />
          <ParamInput
            param="q"
            type="search"
            maxLength={200}
            aria-label={`Search ${plural}`}
            placeholder={`Search ${plural}…`}
            className="control pl-9"
          />
        </div>
        {children && (
          <Button aria-expanded={open} onClick={() => setOpen(!open)}>
            <SlidersHorizontal /> Filters
            {filterCount > 0 && (
              <span className="rounded-full bg-primary px-1.5 text-xs/5 text-on-primary">
                {filterCount}
              </span>
            )}
          </Button>
        )}
      </div>
      {open && (
        <div className="mt-4 grid animate-appear grid-cols-1 gap-4 @xl:grid-cols-2 @4xl:grid-cols-3">
          {children}
          {filterCount > 0 && (
            <button type="button" className="link col-span-full justify-self-start" onClick={clear}>
              Clear all
            </button>
          )}
        </div>
      )}
    </div>
  );
}

function Results<Row extends BaseRow>({ resource, table: Table }: ListViewProps<Row>) {
  const list = useListParams();
  const { data, error, refetch, isPlaceholderData } = useRows(resource, list.params);
  const narrowed = list.filterCount > 0 || list.get("q") !== "";
  const showAll = <Button onClick={list.clear}>Show all {resource.plural}</Button>;

  if (error) {
    return (
      <ErrorState error={error} onRetry={refetch}>
        {Object.keys(list.params).length > 1 && showAll}
      </ErrorState>
    );
  }
  if (!data || (isPlaceholderData && data.items.length === 0)) return <LoadingRows />;
  if (data.items.length > 0) {
    return (
      <div aria-busy={isPlaceholderData} className="transition-opacity aria-busy:opacity-60">
        <Table rows={data.items} sort={list.get("sort")} onSort={(by) => list.set("sort", by)} />
        <Pager data={data} onPage={(page) => list.set("page", page)} />
      </div>
    );
  }
  if (data.total > 0) {
    return (
      <EmptyState icon={SearchX} title="Nothing on this page" text="The list is shorter than that.">
        <Button onClick={() => list.set("page", null)}>Go to the first page</Button>
      </EmptyState>
    );
  }
  if (narrowed) {
    return (
      <EmptyState icon={SearchX} title="No matches" text="Try other words or fewer filters.">
        {showAll}
      </EmptyState>
    );
  }
  return (
    <EmptyState
      icon={resource.icon}
      title={`No ${resource.plural} yet`}
      text="Add the first one, and it will show up here."
    >
      <ButtonLink to={`${resource.path}/new`} variant="primary">
        <Plus /> Add {resource.singular}
      </ButtonLink>
    </EmptyState>
  );
}
