import { type ComponentType, useState } from "react";
import type { Params } from "@/lib/http";
import { useRows } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { ErrorState, LoadingRows } from "../ui/States";
import type { GridProps } from "./DataGrid";
import { Pager } from "./Pager";

const PAGE_SIZE = 10;

export interface RowsProps {
  params?: Params;
  /** Shows only the first rows. Without it, there are pages. */
  limit?: number;
}

interface RowsViewProps<Row extends BaseRow> extends RowsProps {
  resource: Resource<Row>;
  table: ComponentType<GridProps<Row>>;
}

/** A table that fetches its own rows. */
export function RowsView<Row extends BaseRow>(props: RowsViewProps<Row>) {
  const { resource, table: Table, params = {}, limit } = props;
  const asked = JSON.stringify(params);
  const [turned, setTurned] = useState({ asked, sort: "", page: 1 });
  const sort = turned.sort || `${params.sort ?? ""}`;
  const page = turned.asked === asked ? turned.page : 1;
  const query = useRows(resource, { ...params, sort, page, page_size: limit || PAGE_SIZE });
  const { data, error, refetch, isPlaceholderData } = query;

  return (
    <div className="card overflow-hidden" aria-busy={isPlaceholderData}>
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
            omit={Object.keys(params).filter((key) => key.endsWith("_id") && params[key])}
            sort={sort}
            onSort={(sort) => setTurned({ asked, sort, page: 1 })}
          />
          {!limit && data.total > PAGE_SIZE && (
            <Pager data={data} onPage={(page) => setTurned({ asked, sort, page })} />
          )}
        </>
      )}
    </div>
  );
}
