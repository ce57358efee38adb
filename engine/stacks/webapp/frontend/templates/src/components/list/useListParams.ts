import { useSearchParams } from "react-router";
import { parseId } from "@/lib/hooks";

const NOT_FILTERS = ["q", "sort", "page", "page_size"];

/** A list's search, filters, order and page. They live in the address, so links keep them. */
export function useListParams() {
  const [search, setSearch] = useSearchParams();
  const entries = [...search].filter(([, value]) => value);
  const page = parseId(search.get("page")) ?? 1;

  function set(name: string, value: string | number | null) {
    // Read afresh, because a delayed search may arrive after another change.
    const next = new URLSearchParams(window.location.search);
    next.delete("page");
    if (value) next.set(name, String(value));
    else next.delete(name);
    const turning = name === "page";
    setSearch(next, { replace: !turning, preventScrollReset: !turning });
  }

  return {
    params: { ...Object.fromEntries(entries), page },
    filterCount: entries.filter(([name]) => !NOT_FILTERS.includes(name)).length,
    get: (name: string) => search.get(name) ?? "",
    set,
    clear: () => setSearch({}, { replace: true }),
  };
}
