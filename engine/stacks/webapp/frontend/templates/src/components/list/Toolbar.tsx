import {
  CalendarDays,
  Download,
  LayoutGrid,
  type LucideIcon,
  Newspaper,
  Search,
  SlidersHorizontal,
  SquareKanban,
  Table2,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { capitalize } from "@/lib/format";
import type { Params } from "@/lib/http";
import type { Resource } from "@/lib/resource";
import type { Choice } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Select } from "../ui/Select";
import { ParamInput } from "./ParamInput";
import { useListParams } from "./useListParams";

const ICONS: Record<string, LucideIcon> = {
  table: Table2,
  cards: LayoutGrid,
  board: SquareKanban,
  calendar: CalendarDays,
  feed: Newspaper,
};

// Under a top bar a list is for browsing, so its tools step back.
const QUIET =
  "in-data-topbar:border-transparent! in-data-topbar:bg-transparent! in-data-topbar:shadow-none!";
const CAPTION = "in-data-topbar:sr-only @max-4xl:sr-only";

export interface ToolbarProps {
  resource: Resource;
  /** What the list shows now, which is also what it exports. */
  params: Params;
  kinds: string[];
  view: string;
  /** The choice by which cards and a feed are browsed. */
  tabs?: { name: string; label: string; choices: readonly Choice[] };
  /** What cards can be sorted by. */
  orders?: { sort: string; label: string }[];
  children?: ReactNode;
}

export function Toolbar({ resource, params, kinds, view, tabs, orders, children }: ToolbarProps) {
  const list = useListParams();
  const browsing = view === "cards" || view === "feed";
  const tabbed = browsing && tabs && list.get(tabs.name) ? 1 : 0;
  const [open, setOpen] = useState(list.filterCount > tabbed);

  function exportCsv() {
    resource.exportCsv(params).catch((error: Error) => toast.error(error.message));
  }

  return (
    <div role="search" aria-label={resource.title} className="@container space-y-4">
      <div className="flex flex-wrap gap-2">
        <div className="relative grow basis-48 @2xl:max-w-xs">
          <Search className="pointer-events-none absolute top-3 left-3 text-muted" />
          <ParamInput
            param="q"
            type="search"
            maxLength={200}
            aria-label={`Search ${resource.plural}`}
            placeholder={`Search ${resource.plural}…`}
            className="control pl-9"
          />
        </div>
        {children && (
          <Button aria-expanded={open} onClick={() => setOpen(!open)}>
            <SlidersHorizontal /> Filters
            {list.filterCount > 0 && (
              <span className="rounded-full bg-primary px-1.5 text-xs/5 text-on-primary">
                {list.filterCount}
              </span>
            )}
          </Button>
        )}
        <div className="flex grow justify-end gap-2 @max-md:*:first:mr-auto">
          {view === "cards" && orders && (
            <Select
              aria-label="Sort by"
              className="@max-2xl:flex-1"
              value={`${params.sort ?? ""}`}
              onChange={(event) => list.set("sort", event.target.value)}
            >
              <option value="">Newest first</option>
              {orders.map(({ sort, label }) => (
                <option key={sort} value={sort}>
                  {label}
                </option>
              ))}
            </Select>
          )}
          {kinds.length > 1 && <ViewSwitch kinds={kinds} view={view} />}
          <Button
            title="Export CSV"
            className={`shrink-0 in-data-topbar:px-3! @max-4xl:px-3 ${QUIET}`}
            onClick={exportCsv}
          >
            <Download /> <span className={CAPTION}>Export CSV</span>
          </Button>
        </div>
      </div>
      {open && (
        <div className="card grid animate-appear grid-cols-1 gap-4 p-4 @xl:grid-cols-2 @4xl:grid-cols-3">
          {children}
          {list.filterCount > 0 && (
            <button
              type="button"
              className="link col-span-full justify-self-start"
              onClick={list.clear}
            >
              Clear all
            </button>
          )}
        </div>
      )}
      {browsing && tabs && <Tabs {...tabs} />}
    </div>
  );
}

function ViewSwitch({ kinds, view }: Pick<ToolbarProps, "kinds" | "view">) {
  const list = useListParams();
  return (
    <div
      role="group"
      aria-label="View"
      className={`control flex w-auto shrink-0 gap-0.5 p-0.75 ${QUIET}`}
    >
      {kinds.map((kind) => {
        const Icon = ICONS[kind];
        return (
          <button
            key={kind}
            type="button"
            title={capitalize(kind)}
            aria-pressed={kind === view}
            className="flex items-center gap-1.5 rounded-md px-2.5 text-sm font-medium text-muted hover:text-ink aria-pressed:bg-tint aria-pressed:text-accent"
            onClick={() => list.set("view", kind)}
          >
            <Icon /> <span className={CAPTION}>{capitalize(kind)}</span>
          </button>
        );
      })}
    </div>
  );
}

function Tabs({ name, label, choices }: NonNullable<ToolbarProps["tabs"]>) {
  const list = useListParams();
  return (
    <div role="group" aria-label={`Browse by ${label}`} className="flex flex-wrap gap-2">
      {["", ...choices.map((choice) => choice.value)].map((value) => (
        <button
          key={value}
          type="button"
          aria-pressed={list.get(name) === value}
          className="max-w-full truncate rounded-full border border-line-strong bg-surface px-4 py-1.5 font-medium transition-colors hover:border-accent aria-pressed:border-primary aria-pressed:bg-primary aria-pressed:text-on-primary"
          onClick={() => list.set(name, value)}
        >
          {value || "All"}
        </button>
      ))}
    </div>
  );
}
