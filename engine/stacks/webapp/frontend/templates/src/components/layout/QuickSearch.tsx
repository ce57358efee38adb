import clsx from "clsx";
import { Search } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import { useNavigate } from "react-router";
import { useDebounced } from "@/lib/hooks";
import { toQuery } from "@/lib/http";
import { useSearch } from "@/lib/search";

const MAX_SUGGESTIONS = 7;

/** Suggests rows while one types. Enter alone opens the whole search. */
export function QuickSearch({ className }: { className?: string }) {
  const id = useId();
  const navigate = useNavigate();
  const [text, setText] = useState("");
  const [active, setActive] = useState(-1);
  const [focused, setFocused] = useState(false);
  const q = text.trim();
  const { data } = useSearch(useDebounced(q));
  const rows = (data?.results ?? []).flatMap(({ path, title, items }) =>
    items.slice(0, 3).map((row) => ({ to: `${path}/${row.id}`, label: row.label, kind: title })),
  );
  const all = { to: `/search${toQuery({ q })}`, label: `See all results for “${q}”`, kind: "" };
  const options = [...rows.slice(0, MAX_SUGGESTIONS), all];
  const open = focused && q !== "";

  function type(next: string) {
    setText(next);
    setActive(-1);
  }

  function go(to: string) {
    type("");
    navigate(to);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    if (event.key === "Enter") go((options[active] ?? all).to);
    else if (event.key === "Escape") type("");
    else if (event.key === "ArrowDown") setActive((active + 1) % options.length);
    else if (event.key === "ArrowUp") setActive((active < 1 ? options.length : active) - 1);
    else return;
    event.preventDefault();
  }

  return (
    <div className={clsx("relative", className)}>
      <Search className="pointer-events-none absolute top-2.5 left-3" />
      <input
        role="combobox"
        aria-label="Search everything"
        aria-autocomplete="list"
        aria-expanded={open}
        aria-controls={open ? id : undefined}
        aria-activedescendant={open && options[active] ? `${id}-${active}` : undefined}
        placeholder="Search"
        autoComplete="off"
        maxLength={200}
        className="h-9 w-full rounded-(--radius-button) border border-on-primary/20 bg-primary-hover pr-3 pl-9 text-base placeholder:text-on-primary sm:text-sm"
        value={text}
        onChange={(event) => type(event.target.value)}
        onFocus={() => setFocused(true)}
        onBlur={() => setFocused(false)}
        onKeyDown={onKeyDown}
      />
      {open && (
        <ul
          id={id}
          role="listbox"
          aria-label="Suggestions"
          className="card absolute top-11 z-50 w-80 max-w-[85vw] rounded-xl p-1.5 text-ink shadow-lg in-[header]:right-0"
          // The input keeps the focus, or the list would close before the click lands.
          onMouseDown={(event) => event.preventDefault()}
        >
          {options.map(({ to, label, kind }, index) => (
            <li
              key={to}
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === active}
              className="flex cursor-pointer items-center justify-between gap-3 rounded-lg px-2.5 py-2 aria-selected:bg-tint"
              onPointerMove={() => setActive(index)}
              onClick={() => go(to)}
            >
              <span className={clsx("truncate font-medium", !kind && "text-accent")}>{label}</span>
              <span className="max-w-1/3 shrink-0 truncate text-xs text-muted">{kind}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
