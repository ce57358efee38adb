import * as Popover from "@radix-ui/react-popover";
import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { Check, ChevronsUpDown, Search, X } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, useId, useState } from "react";
import { Link } from "react-router";
import { useAllowed, useViewer } from "@/lib/access";
import { capitalize, formatNumber } from "@/lib/format";
import { useDebounced } from "@/lib/hooks";
import { rowKey, useRows } from "@/lib/queries";
import { isResource, type RowRef, type Source } from "@/lib/resource";
import { ErrorNote } from "./States";

interface RowPickerProps extends Omit<ComponentProps<"button">, "value" | "onChange"> {
  source: Source;
  value: number | null;
  /** The chosen row, if it is at hand. Otherwise it is fetched for its label. */
  known?: RowRef | null;
  placeholder: string;
  /** Rows to tick besides the value, when several are being gathered. */
  ticked?: number[];
  onChange: (id: number | null, row?: RowRef) => void;
}

/** Picks one row. The server does the searching, so any number of rows will do. */
export function RowPicker({
  source,
  value,
  known,
  placeholder,
  ticked,
  onChange,
  ...button
}: RowPickerProps) {
  const viewer = useViewer();
  const [open, setOpen] = useState(false);
  const [picked, setPicked] = useState<RowRef>();
  const readable = useAllowed(source.readers);
  const atHand = [picked, known, source.path === "/users" ? viewer : null].find((row) => row?.id === value);
  const fetched = useQuery({
    queryKey: rowKey(source, value),
    queryFn: () => (isResource(source) && value !== null ? source.get(value) : null),
    enabled: value !== null && !atHand && readable,
  });
  const label = (atHand ?? fetched.data)?.label ?? `${capitalize(source.singular)} #${value}`;

  function pick(row: RowRef) {
    setPicked(row);
    setOpen(false);
    onChange(row.id, row);
  }

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <div className="relative">
        <Popover.Trigger
          role="combobox"
          className="control flex items-center pr-9 text-left"
          onKeyDown={(event) => {
            if (event.key !== "ArrowDown") return;
            event.preventDefault();
            setOpen(true);
          }}
          {...button}
        >
          <span className={clsx("truncate", value === null && "text-muted")}>
            {value === null ? placeholder : label}
          </span>
        </Popover.Trigger>
        {value === null ? (
          <ChevronsUpDown className="pointer-events-none absolute top-3 right-3 text-muted" />
        ) : (
          <button
            type="button"
            aria-label={`Clear ${label}`}
            className="absolute top-1 right-1 rounded-md p-2 text-muted hover:text-ink"
            onClick={() => onChange(null)}
          >
            <X />
          </button>
        )}
      </div>
      <Popover.Portal>
        <Popover.Content
          align="start"
          sideOffset={6}
          collisionPadding={12}
          aria-label={capitalize(source.plural)}
          className="card z-50 flex max-h-(--radix-popover-content-available-height) w-(--radix-popover-trigger-width) min-w-64 animate-appear flex-col rounded-xl shadow-lg"
        >
          <Options source={source} chosen={ticked ?? [value]} onPick={pick} />
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

interface OptionsProps {
  source: Source;
  chosen: (number | null)[];
  onPick: (row: RowRef) => void;
}

function Options({ source, chosen, onPick }: OptionsProps) {
  const listId = useId();
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const q = useDebounced(text.trim());
  const enabled = useAllowed(source.readers);
  const canAdd = useAllowed(isResource(source) ? source.creators : []) && isResource(source);
  const { data, error, isLoading, isPlaceholderData } = useRows(source, { q }, { enabled });
  const rows = data?.items ?? [];
  const busy = isLoading || isPlaceholderData || q !== text.trim();

  function onKeyDown(event: KeyboardEvent) {
    if (rows.length === 0 || event.nativeEvent.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      const next = (active + (event.key === "ArrowDown" ? 1 : -1) + rows.length) % rows.length;
      setActive(next);
      document.getElementById(`${listId}-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") {
      event.preventDefault();
      // Until the search answers, the rows on show belong to older text.
      if (!busy && rows[active]) onPick(rows[active]);
    }
  }

  return (
    <>
      <div className="flex items-center gap-2 border-b px-3">
        <Search className="text-muted" />
        <input
          aria-label={`Search ${source.plural}`}
          aria-controls={listId}
          aria-activedescendant={rows[active] && `${listId}-${active}`}
          placeholder={`Search ${source.plural}…`}
          maxLength={200}
          className="h-10 min-w-0 flex-1 text-base outline-none placeholder:text-muted sm:text-sm"
          value={text}
          onChange={(event) => {
            setText(event.target.value);
            setActive(0);
          }}
          onKeyDown={onKeyDown}
        />
      </div>
      <ul
        id={listId}
        role="listbox"
        aria-label={capitalize(source.plural)}
        aria-busy={busy}
        className="max-h-64 overflow-y-auto p-1.5 empty:p-0"
      >
        {rows.map((row, index) => (
          <li
            key={row.id}
            id={`${listId}-${index}`}
            role="option"
            aria-selected={chosen.includes(row.id)}
            className={clsx(
              "flex cursor-pointer items-center justify-between gap-2 rounded-lg px-2.5 py-2",
              index === active && "bg-tint",
            )}
            onPointerMove={() => setActive(index)}
            onClick={() => onPick(row)}
          >
            <span className="truncate">{row.label}</span>
            {chosen.includes(row.id) && <Check className="text-accent" />}
          </li>
        ))}
      </ul>
      {isLoading && <p className="p-4 text-center text-muted">Loading…</p>}
      {!enabled && <p className="p-4 text-center text-muted">You may not see {source.plural}.</p>}
      {error && (
        <div className="p-2">
          <ErrorNote>{error.message}</ErrorNote>
        </div>
      )}
      {data?.total === 0 && (
        <div className="space-y-1 p-4 text-center text-muted">
          <p>{q ? `No ${source.plural} match “${q}”.` : `There are no ${source.plural} yet.`}</p>
          {canAdd && (
            <p>
              <Link to={`${source.path}/new`} target="_blank" className="link">
                Add one in a new tab
              </Link>
              , then come back to pick it.
            </p>
          )}
        </div>
      )}
      {data && data.total > rows.length && (
        <p className="border-t px-4 py-2 text-xs text-muted">
          Showing {rows.length} of {formatNumber(data.total)}. Type to find the others.
        </p>
      )}
    </>
  );
}
