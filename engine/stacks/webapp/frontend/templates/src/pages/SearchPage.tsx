import { Search, SearchX } from "lucide-react";
import { Link } from "react-router";
import { PageHeader } from "@/components/layout/PageHeader";
import { ParamInput } from "@/components/list/ParamInput";
import { useListParams } from "@/components/list/useListParams";
import { Avatar } from "@/components/ui/Avatar";
import { EmptyState, ErrorState, LoadingRows } from "@/components/ui/States";
import { formatNumber } from "@/lib/format";
import { toQuery } from "@/lib/http";
import { useSearch } from "@/lib/search";

export function SearchPage() {
  const q = useListParams().get("q").trim();
  return (
    <div className="mx-auto max-w-3xl space-y-6">
      <PageHeader title="Search" />
      <div role="search" className="relative">
        <Search className="pointer-events-none absolute top-4 left-4 text-muted" />
        <ParamInput
          param="q"
          type="search"
          maxLength={200}
          autoFocus={!q}
          aria-label="Search"
          placeholder="What are you looking for?"
          className="control min-h-12 pl-11 text-base"
        />
      </div>
      {q && <Results q={q} />}
    </div>
  );
}

function Results({ q }: { q: string }) {
  const { data, error, refetch, isPlaceholderData } = useSearch(q);
  if (error) return <ErrorState error={error} onRetry={refetch} />;
  if (!data) return <LoadingRows />;
  return (
    <div aria-busy={isPlaceholderData} className="space-y-6">
      {data.results.length === 0 && (
        <EmptyState icon={SearchX} title="No matches" text="Try other or fewer words." />
      )}
      {data.results.map(({ path, title, total, items }) => (
        <section key={path} className="card overflow-hidden">
          <div className="flex items-center justify-between gap-4 border-b px-5 py-3.5">
            <h2 className="truncate text-base font-semibold">{title}</h2>
            <Link to={path + toQuery({ q })} className="link shrink-0">
              {total === 1 ? "1 match" : `${formatNumber(total)} matches`}
            </Link>
          </div>
          <ul className="divide-y">
            {items.map((row) => (
              <li key={row.id}>
                <Link
                  to={`${path}/${row.id}`}
                  className="flex items-center gap-3 px-5 py-2.5 font-medium -outline-offset-2 hover:bg-subtle"
                >
                  <Avatar row={row} />
                  <span className="truncate">{row.label}</span>
                </Link>
              </li>
            ))}
          </ul>
        </section>
      ))}
    </div>
  );
}
