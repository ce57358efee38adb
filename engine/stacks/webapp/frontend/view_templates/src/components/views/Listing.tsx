import { SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { formatNumber } from "@/lib/format";
import type { BaseRow, Resource } from "@/lib/resource";
import { Button } from "../ui/Button";
import { EmptyState, ErrorState, LoadingRows } from "../ui/States";
import { useGrowingRows, type ViewProps } from "./rows";

interface ListingProps<Row extends BaseRow> extends ViewProps {
  resource: Resource<Row>;
  step: number;
  children: (rows: Row[]) => ReactNode;
}

/** Loads rows, says so if there are none, and offers more unless there is a limit. */
export function Listing<Row extends BaseRow>(props: ListingProps<Row>) {
  const { resource, params = {}, limit, step, children } = props;
  const { data, error, refetch, busy, more } = useGrowingRows(resource, params, limit || step);
  const narrowed =
    !limit && Object.entries(params).some(([key, value]) => value && !/^sort$|_id$/.test(key));

  if (error || !data?.items.length) {
    return (
      <div className="card overflow-hidden">
        {error ? (
          <ErrorState error={error} onRetry={refetch} />
        ) : !data || busy ? (
          <LoadingRows count={3} />
        ) : narrowed ? (
          <EmptyState icon={SearchX} title="No matches" text="Try other words or fewer filters." />
        ) : (
          <EmptyState
            icon={resource.icon}
            title="Nothing here yet"
            text={`New ${resource.plural} will show up here.`}
          />
        )}
      </div>
    );
  }
  return (
    <div aria-busy={busy} className="@container">
      {children(data.items)}
      {!limit && data.items.length < data.total && (
        <div className="mt-8 flex flex-col items-center gap-2">
          <Button busy={busy} onClick={more}>
            Show more
          </Button>
          <p className="text-xs text-muted">
            {formatNumber(data.items.length)} of {formatNumber(data.total)}
          </p>
        </div>
      )}
    </div>
  );
}
