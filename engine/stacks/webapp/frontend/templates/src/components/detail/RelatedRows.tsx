import { Plus } from "lucide-react";
import { type ComponentType, useState } from "react";
import { formatNumber } from "@/lib/format";
import { toQuery } from "@/lib/http";
import { useRows } from "@/lib/queries";
import type { BaseRow, Resource, RowRef } from "@/lib/resource";
import type { GridProps } from "../list/DataGrid";
import { Pager } from "../list/Pager";
import { ButtonLink } from "../ui/Button";
import { ErrorState, LoadingRows } from "../ui/States";

const PAGE_SIZE = 5;

interface RelatedRowsProps<Row extends BaseRow> {
  resource: Resource<Row>;
  table: ComponentType<GridProps<Row>>;
  /** The reference by which the rows point at `parent`. */
  by: keyof Row & string;
  parent: RowRef;
  title?: string;
}

export function RelatedRows<Row extends BaseRow>(props: RelatedRowsProps<Row>) {
  const { resource, table: Table, by, parent, title = resource.title } = props;
  const [{ sort, page }, setView] = useState({ sort: "", page: 1 });
  const filter = { [by]: parent.id };
  const params = { ...filter, sort: sort || "-id", page, page_size: PAGE_SIZE };
  const { data, error, refetch, isPlaceholderData } = useRows(resource, params);

  return (
    <section className="card overflow-hidden" aria-busy={isPlaceholderData}>
      <div className="flex items-center gap-2.5 border-b px-5 py-3">
        <resource.icon className="text-accent" />
        <h2 className="truncate text-base font-semibold">{title}</h2>
        {data && (
          <span className="rounded-full bg-tint px-2 text-xs/5 font-medium text-accent">
            {formatNumber(data.total)}
          </span>
        )}
        <ButtonLink
          small
          to={`${resource.path}/new${toQuery(filter)}`}
          aria-label={`Add ${resource.singular}`}
          className="ml-auto shrink-0"
        >
          <Plus /> Add
        </ButtonLink>
      </div>
      {error ? (
        <ErrorState error={error} onRetry={refetch} heading="h3" />
      ) : !data ? (
        <LoadingRows count={2} />
      ) : data.total === 0 ? (
        <p className="px-5 py-8 text-center text-muted">No {resource.plural} here yet.</p>
      ) : (
        <>
          <Table
            rows={data.items}
            omit={by}
            sort={sort}
            onSort={(sort) => setView({ sort, page: 1 })}
          />
          {data.total > PAGE_SIZE && (
            <Pager data={data} onPage={(page) => setView({ sort, page })} />
          )}
        </>
      )}
    </section>
  );
}
