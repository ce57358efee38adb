import { useCanRead } from "@/lib/access";
import type { Params } from "@/lib/http";
import { type QueryOptions, useRows } from "@/lib/queries";
import type { RowRef, Source } from "@/lib/resource";

const MAX_PAGE = 100;
const NONE: never[] = [];

/** A list for a screen: `rows` is empty while it loads, and for whoever may not read it. */
export function useList<Row extends RowRef>(
  source: Source<Row>,
  params: Params = {},
  options: QueryOptions = {},
) {
  const enabled = useCanRead(source) && options.enabled !== false;
  const page_size = Math.min(Number(params.page_size) || MAX_PAGE, MAX_PAGE);
  const query = useRows(source, { ...params, page_size }, { ...options, enabled });
  const rows: Row[] = (enabled && query.data?.items) || NONE;
  return { ...query, rows, total: (enabled && query.data?.total) || 0 };
}
