import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { request, toQuery } from "./http";
import type { RowRef } from "./resource";

interface Found {
  results: { path: string; title: string; total: number; items: RowRef[] }[];
}

/** The first few matches in each list that the viewer may read. */
export function useSearch(q: string) {
  return useQuery({
    queryKey: ["search", q],
    queryFn: () => request<Found>("GET", `/search${toQuery({ q })}`),
    placeholderData: keepPreviousData,
    enabled: q !== "",
  });
}
