import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { toast } from "sonner";
import type { Params } from "@/lib/http";
import { useRefresh } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import type { Tone } from "../ui/Badge";
import { fetchRows, PAGE_SIZE, type Rows } from "../views/rows";

export interface Ranked extends BaseRow {
  rank?: number;
}

export interface Heading {
  /** Null is the column of the rows that have no choice. */
  value: string | null;
  title: string;
  tone?: Tone;
}

export interface Column<Row> extends Heading, Rows<Row> {}

/** A place on the board. `index` counts the column's cards without the one that is moving. */
export interface Place {
  column: number;
  index: number;
}

interface Move<Row> {
  to: string | null;
  row: Row;
}

/** The cards of each column, with moves shown at once and taken back if the server refuses. */
export function useBoard<Row extends Ranked>(
  resource: Resource<Row>,
  by: keyof Row & string,
  headings: Heading[],
  params: Params,
  step: number,
) {
  const refresh = useRefresh();
  const [counts, setCounts] = useState<number[]>([]);
  const [moves, setMoves] = useState<Move<Row>[]>([]);
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: [resource.path, "list", params, "board", step, counts],
    queryFn: () =>
      Promise.all(
        headings.map(async ({ value }, index) => {
          const count = counts[index] ?? step;
          if (params[by] && params[by] !== value) return { items: [], total: 0 };
          if (value === null) return fetchUnsorted(resource, by, params, count);
          return fetchRows(resource, { ...params, [by]: value, sort: "rank" }, count);
        }),
      ),
    placeholderData: keepPreviousData,
  });
  const columns = headings.map((heading, index): Column<Row> =>
    moves.reduce(withMove, { items: [], total: 0, ...data?.[index], ...heading }),
  );

  function accepts(row: Row, { value }: Heading): boolean {
    if (!row.can_edit || value === row[by]) return row.can_edit;
    const allowed = (row as { moves?: Record<string, string[]> }).moves?.[by];
    return !row.locked_keys.includes(by) && (!allowed || allowed.includes(value ?? ""));
  }

  async function move(row: Row, place: Place) {
    const { value, title, items } = columns[place.column];
    const from = row[by] as string | null;
    if (from === value && items[place.index]?.id === row.id) return;
    const others = items.filter((other) => other.id !== row.id);
    const changes = {
      [by]: value,
      rank: rankBetween(others[place.index - 1], others[place.index]),
    };
    const made = { to: value, row: { ...row, ...changes } };
    setMoves((all) => [...all, made]);
    try {
      await resource.update(row.id, from === value ? { rank: changes.rank } : changes);
      if (from !== value) toast.success(`Moved to ${title}`);
      await refresh();
    } catch (refusal) {
      toast.error((refusal as Error).message);
      void refresh();
    }
    setMoves((all) => all.filter((other) => other !== made));
  }

  function more(column: number) {
    setCounts(headings.map((_, index) => (counts[index] ?? step) + (index === column ? step : 0)));
  }

  return { columns, loading: !data, busy: isPlaceholderData, error, refetch, accepts, move, more };
}

function withMove<Row extends Ranked>(column: Column<Row>, { to, row }: Move<Row>): Column<Row> {
  const items = column.items.filter((other) => other.id !== row.id);
  if (column.value === to) items.push(row);
  return {
    ...column,
    items: items.sort(byRank),
    total: column.total + items.length - column.items.length,
  };
}

function byRank(one: Ranked, other: Ranked) {
  return (one.rank ?? 0) - (other.rank ?? 0);
}

function rankBetween(above?: Ranked, below?: Ranked): number {
  if (above?.rank === undefined) return (below?.rank ?? 1) - 1;
  return below?.rank === undefined ? above.rank + 0.5 : (above.rank + below.rank) / 2;
}

/** No filter asks for an empty choice, but such rows are sorted last, so read from the end. */
async function fetchUnsorted<Row extends Ranked>(
  resource: Resource<Row>,
  by: keyof Row & string,
  params: Params,
  count: number,
): Promise<Rows<Row>> {
  const { total } = await resource.list({ ...params, page: 1, page_size: 1 });
  const found: Row[] = [];
  for (let page = Math.ceil(total / PAGE_SIZE); page > 0; page--) {
    const { items } = await resource.list({ ...params, sort: by, page, page_size: PAGE_SIZE });
    found.push(...items.filter((row) => row[by] === null));
    if (items[0]?.[by] !== null) break;
  }
  return { items: found.sort(byRank).slice(0, count), total: found.length };
}
