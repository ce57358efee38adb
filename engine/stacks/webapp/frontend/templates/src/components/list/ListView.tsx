import { Plus, SearchX } from "lucide-react";
import { Children, type ComponentType, isValidElement, type ReactNode } from "react";
import { useCanCreate } from "@/lib/access";
import type { Params } from "@/lib/http";
import { useRows } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { PageHeader } from "../layout/PageHeader";
import { Button, ButtonLink } from "../ui/Button";
import { EmptyState, ErrorState, LoadingRows } from "../ui/States";
import type { GridProps } from "./DataGrid";
import { Pager } from "./Pager";
import { Toolbar, type ToolbarProps } from "./Toolbar";
import { LocalList, useListParams } from "./useListParams";

export interface ListProps {
  /** Filters that always hold, and the order to start with. */
  params?: Params;
  /** The view to start with. */
  view?: string;
  /** Keeps the search, the filters and the view in the address. */
  linked?: boolean;
}

interface ListViewProps<Row extends BaseRow> extends ListProps, Pick<ToolbarProps, "tabs" | "orders"> {
  resource: Resource<Row>;
  table: ComponentType<GridProps<Row>>;
  /** The views on offer, the default first. The table needs no component here. */
  views?: Record<string, ComponentType<{ params?: Params }> | null>;
  /** The filters. */
  children?: ReactNode;
}

export function ListHeader({ resource, description }: { resource: Resource; description?: string }) {
  return (
    <PageHeader title={resource.title} description={description}>
      {useCanCreate(resource) && (
        <ButtonLink to={`${resource.path}/new`} variant="primary">
          <Plus /> <span className="truncate">New {resource.singular}</span>
        </ButtonLink>
      )}
    </PageHeader>
  );
}

export function ListView<Row extends BaseRow>(props: ListViewProps<Row>) {
  const list = <List {...props} />;
  return props.linked ? list : <LocalList>{list}</LocalList>;
}

function List<Row extends BaseRow>(props: ListViewProps<Row>) {
  const { resource, views = { table: null }, tabs, orders, children } = props;
  const list = useListParams();
  const kinds = Object.keys(views);
  const view = [list.get("view"), props.view].find((kind) => kinds.includes(kind!)) ?? kinds[0];
  const { sort, q, ...fixed } = props.params ?? {};
  const params = { ...(sort ? { sort } : {}), ...(q ? { q } : {}), ...list.params, ...fixed };
  const View = views[view];
  // A filter on a key that is fixed could change nothing.
  const filters = Children.toArray(children).filter(
    (filter) => !(isValidElement<{ name: string }>(filter) && filter.props.name in fixed),
  );
  return (
    <div className="space-y-4">
      <Toolbar
        {...{ resource, params, kinds, view, orders }}
        tabs={tabs && tabs.name in fixed ? undefined : tabs}
      >
        {filters.length > 0 && filters}
      </Toolbar>
      {View ? (
        <View params={params} />
      ) : (
        <div className="card overflow-hidden">
          <Results resource={resource} table={props.table} params={params} />
        </div>
      )}
    </div>
  );
}

function Results<Row extends BaseRow>({ resource, table: Table, params }: ListViewProps<Row>) {
  const list = useListParams();
  const canCreate = useCanCreate(resource);
  const query = useRows(resource, { ...params, ...list.paging });
  const { data, error, refetch, isPlaceholderData } = query;
  const narrowed = list.filterCount > 0 || list.get("q") !== "";
  const showAll = <Button onClick={list.clear}>Show all {resource.plural}</Button>;

  if (error) {
    return (
      <ErrorState error={error} onRetry={refetch}>
        {Object.keys(list.params).length > 0 && showAll}
      </ErrorState>
    );
  }
  if (!data || (isPlaceholderData && data.items.length === 0)) return <LoadingRows />;
  if (data.items.length > 0) {
    const sort = `${params?.sort ?? ""}`;
    return (
      <div aria-busy={isPlaceholderData} className="transition-opacity aria-busy:opacity-60">
        <Table rows={data.items} sort={sort} onSort={(by) => list.set("sort", by)} />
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
      text={canCreate ? "Add the first one, and it will show up here." : "They will show up here."}
    >
      {canCreate && (
        <ButtonLink to={`${resource.path}/new`} variant="primary">
          <Plus /> Add {resource.singular}
        </ButtonLink>
      )}
    </EmptyState>
  );
}
