import { createContext, type ReactNode, use, useId, useState } from "react";
import { useSearchParams } from "react-router";
import { parseId } from "@/lib/hooks";

const NOT_FILTERS = ["q", "sort", "page", "page_size"];
const VIEWS = ["table", "cards", "board", "calendar", "feed"];

type Change = (search: URLSearchParams) => void;

const Local = createContext<[string, (change: (query: string) => string) => void] | null>(null);

/** Keeps the state of the list inside it out of the address, since a page may have several. */
export function LocalList({ children }: { children: ReactNode }) {
  return <Local value={useState("")}>{children}</Local>;
}

/** Whether this says how the rows are shown. A field may have the same name, but not the value. */
function isDisplay([name, value]: [string, string]): boolean {
  if (name === "view") return VIEWS.includes(value);
  if (name === "mode") return value === "month" || value === "week";
  return name === "date" && /^\d{4}-\d\d-\d\d$/.test(value);
}

/** A list's view, search, filters, order and page. They live in the address, so links keep them. */
export function useListParams() {
  const [address, setAddress] = useSearchParams();
  const local = use(Local);
  const search = local ? new URLSearchParams(local[0]) : address;
  const entries = [...search].filter((entry) => entry[1] && !isDisplay(entry));

  function update(change: Change, turning = false) {
    function changed(query: string) {
      const next = new URLSearchParams(query);
      next.delete("page");
      change(next);
      return next.toString();
    }
    if (local) return local[1](changed);
    // Read afresh, because a delayed search may arrive after another change.
    setAddress(changed(window.location.search), { replace: !turning, preventScrollReset: !turning });
  }

  function set(name: string, value: string | number | null) {
    update((next) => (value ? next.set(name, `${value}`) : next.delete(name)), name === "page");
  }

  return {
    id: useId(),
    /** Without the page, which only a table takes. */
    params: Object.fromEntries(entries.filter(([name]) => !name.match(/^page(_size)?$/))),
    paging: { page: parseId(search.get("page")) ?? 1, page_size: search.get("page_size") },
    filterCount: entries.filter(([name]) => !NOT_FILTERS.includes(name)).length,
    get: (name: string) => search.get(name) ?? "",
    set,
    clear: () => update((next) => entries.forEach(([name]) => next.delete(name))),
  };
}
