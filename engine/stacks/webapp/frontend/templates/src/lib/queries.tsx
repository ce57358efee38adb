import {
  keepPreviousData,
  QueryClient,
  QueryClientProvider,
  useQuery,
} from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import type { Params } from "./http";
import type { RowRef, Source } from "./resource";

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

export function useRows<Row extends RowRef>(source: Source<Row>, params: Params, enabled = true) {
  return useQuery({
    queryKey: [source.path, "list", params],
    queryFn: () => source.list(params),
    placeholderData: keepPreviousData,
    enabled,
  });
}
