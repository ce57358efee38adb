import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ComponentType, useState } from "react";
import type { Params } from "@/lib/http";
import type { BaseRow, Source } from "@/lib/resource";

/** The most rows that the API sends at once. */
export const PAGE_SIZE = 100;

export interface ViewProps {
  /** Filters, `q` and `sort`. New rows start with the filters' values. */
  params?: Params;
  limit?: number;
}

export type RowForm = ComponentType<{
  presets?: Params;
  submitLabel?: string;
  onSaved?: () => void;
  onCancel?: () => void;
}>;

export interface Rows<Row> {
  items: Row[];
  total: number;
}

/** The first `count` rows, from as many pages as that takes. */
export async function fetchRows<Row extends BaseRow>(
  source: Source<Row>,
  params: Params,
  count: number,
): Promise<Rows<Row>> {
  const page_size = Math.min(count, PAGE_SIZE);
  const { items, total } = await source.list({ ...params, page: 1, page_size });
  const pages = Math.ceil(Math.min(count, total) / page_size);
  const rest = await Promise.all(
    Array.from({ length: pages - 1 }, (_, i) => source.list({ ...params, page: i + 2, page_size })),
  );
  // A row that is added meanwhile pushes another onto two pages.
  const rows = new Map([...items, ...rest.flatMap((p) => p.items)].map((row) => [row.id, row]));
  return { items: [...rows.values()].slice(0, count), total };
}

/** Rows that grow by `step` with each call of `more`, and start again when `params` change. */
export function useGrowingRows<Row extends BaseRow>(
  source: Source<Row>,
  params: Params,
  step: number,
) {
  const key = JSON.stringify(params);
  const [grown, setGrown] = useState({ key, steps: 1 });
  const steps = grown.key === key ? grown.steps : 1;
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: [source.path, "list", params, steps * step],
    queryFn: () => fetchRows(source, params, steps * step),
    placeholderData: keepPreviousData,
  });
  const more = () => setGrown({ key, steps: steps + 1 });
  return { data, error, refetch, busy: isPlaceholderData, more };
}

export type GrowingRows<Row extends BaseRow> = ReturnType<typeof useGrowingRows<Row>>;
