import { ChevronLeft, ChevronRight } from "lucide-react";
import { formatNumber } from "@/lib/format";
import type { Paged } from "@/lib/resource";
import { Button } from "../ui/Button";

export function Pager({ data, onPage }: { data: Paged<unknown>; onPage: (page: number) => void }) {
  const { page, page_size, total } = data;
  const first = (page - 1) * page_size + 1;
  const last = Math.min(page * page_size, total);
  return (
    <nav aria-label="Pages" className="flex min-h-14 items-center gap-2 border-t px-4 sm:px-5">
      <p aria-live="polite" className="mr-auto text-muted">
        {formatNumber(first)}–{formatNumber(last)} of {formatNumber(total)}
      </p>
      {total > page_size && (
        <>
          <Button small disabled={page === 1} onClick={() => onPage(page - 1)}>
            <ChevronLeft /> Previous
          </Button>
          <Button small disabled={last === total} onClick={() => onPage(page + 1)}>
            Next <ChevronRight />
          </Button>
        </>
      )}
    </nav>
  );
}
