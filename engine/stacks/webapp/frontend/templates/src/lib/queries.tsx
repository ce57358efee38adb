import {
  keepPreviousData,
  QueryClient,
  QueryClientProvider,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { toast } from "sonner";
import type { Params } from "./http";
import type { BaseRow, Resource, RowRef, Source } from "./resource";

export interface QueryOptions {
  enabled?: boolean;
  /** Asks again after this many milliseconds, for as long as the page is in view. */
  poll?: number | false;
}

const settings = ({ enabled = true, poll }: QueryOptions) => ({ enabled, refetchInterval: poll });

export function DataProvider({ children }: { children: ReactNode }) {
  const [client] = useState(
    () =>
      new QueryClient({
        // A failure is shown at once, with a button to try again, rather than waited out.
        defaultOptions: {
          queries: { retry: false, networkMode: "always" },
          mutations: { networkMode: "always" },
        },
      }),
  );
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

export function rowKey(source: Source, id: number | null) {
  return [source.path, "row", id];
}

export function useRows<Row extends RowRef>(
  source: Source<Row>,
  params: Params = {},
  options: QueryOptions = {},
) {
  return useQuery({
    queryKey: [source.path, "list", params],
    queryFn: () => source.list(params),
    placeholderData: keepPreviousData,
    ...settings(options),
  });
}

/** Waits while there is no id. */
export function useRow<Row extends BaseRow>(
  resource: Resource<Row>,
  id: number | string | null | undefined,
  options: QueryOptions = {},
) {
  return useQuery({
    queryKey: rowKey(resource, Number(id)),
    queryFn: () => resource.get(Number(id)),
    ...settings({ ...options, enabled: options.enabled !== false && Number(id) > 0 }),
  });
}

export function useStats(resource: Resource, params: Params = {}, options: QueryOptions = {}) {
  return useQuery({
    queryKey: [resource.path, "stats", params],
    queryFn: () => resource.stats(params),
    placeholderData: keepPreviousData,
    ...settings(options),
  });
}

/** Loads anything, and loads it again whenever one of `inputs` changes. */
export function useReport<Output>(
  load: () => Promise<Output>,
  inputs: readonly unknown[] = [],
  options: QueryOptions = {},
) {
  return useQuery({
    queryKey: ["report", useId(), ...inputs],
    queryFn: () => load(),
    placeholderData: keepPreviousData,
    ...settings(options),
  });
}

/** Gives a function that reloads everything: any change can move a total or a list elsewhere. */
export function useRefresh() {
  const cache = useQueryClient();
  return () => {
    cache.removeQueries({ predicate: (query) => query.getObserversCount() === 0 });
    return cache.invalidateQueries();
  };
}

type Done<Result> = [Result] extends [void] ? true : Result;

const NO_OUTCOME = { message: "", error: "" };

/**
 * `run` makes a change and reloads the page's data. A failure gives undefined.
 * How it ended is a toast, unless the page shows `message` and `error` itself, `inline`.
 */
export function useRun({ inline = false } = {}) {
  const refresh = useRefresh();
  const [pending, setPending] = useState(0);
  const [outcome, setOutcome] = useState(NO_OUTCOME);

  async function run<Result>(
    change: Promise<Result> | (() => Promise<Result>),
    success?: string | ((result: Result) => string | null | undefined),
  ): Promise<Done<Result> | undefined> {
    setPending((count) => count + 1);
    setOutcome(NO_OUTCOME);
    try {
      const result = await (typeof change === "function" ? change() : change);
      const message = typeof success === "function" ? success(result) : success;
      setOutcome({ message: message ?? "", error: "" });
      if (message && !inline) toast.success(message);
      return (result ?? true) as Done<Result>;
    } catch (cause) {
      const error = cause instanceof Error ? cause.message : "That did not work. Try again.";
      setOutcome({ message: "", error });
      if (!inline) toast.error(error);
    } finally {
      await refresh();
      setPending((count) => count - 1);
    }
  }

  return { run, busy: pending > 0, ...outcome };
}
