import clsx from "clsx";
import { type KeyboardEvent, useId, useRef, useState } from "react";
import { toast } from "sonner";
import { useAllowed, useCanCreate } from "@/lib/access";
import type { Params } from "@/lib/http";
import type { Resource } from "@/lib/resource";
import type { Choice } from "../ui/Badge";
import { ErrorState } from "../ui/States";
import { AddDialog } from "../views/AddDialog";
import { DragArea, type Point } from "../views/DragArea";
import type { Parts } from "../views/parts";
import type { RowForm, ViewProps } from "../views/rows";
import { BoardCard, CardFace } from "./BoardCard";
import { BoardColumn } from "./BoardColumn";
import { MoveMenu } from "./MoveMenu";
import { type Heading, type Place, type Ranked, useBoard } from "./useBoard";

const STEP = 25;
const MOST_THAT_FIT = 5;

interface BoardViewProps<Row extends Ranked> extends ViewProps, Parts<Row> {
  resource: Resource<Row>;
  form: RowForm;
  /** The choice whose values are the columns. */
  by: keyof Row & string;
  choices: readonly Choice[];
  /** The title of a column for rows without a choice, if it is optional. */
  blank?: string;
  /** Where rows begin, if only the admin and `setBy` may add them elsewhere. */
  start?: string | null;
  setBy?: string[];
}

interface Held<Row> {
  row: Row;
  place: Place | null;
  byKeyboard?: boolean;
}

export function BoardView<Row extends Ranked>(props: BoardViewProps<Row>) {
  const { resource, by, choices, blank, start, setBy, params = {}, limit } = props;
  const headings: Heading[] = [
    ...(blank ? [{ value: null, title: blank }] : []),
    ...choices.map(({ value, tone }) => ({ value, title: value, tone })),
  ];
  const board = useBoard(resource, by, headings, params, limit || STEP);
  const { columns, accepts } = board;
  const canCreate = useCanCreate(resource);
  const startsAnywhere = useAllowed(setBy ?? []) && setBy !== undefined;
  const [adding, setAdding] = useState<Params>();
  const [held, setHeld] = useState<Held<Row>>();
  const [focused, setFocused] = useState<number>();
  const area = useRef<HTMLDivElement>(null);
  const help = useId();
  const shown = columns.filter((column) => column.value !== null || column.total > 0);
  const others = (column: number, row: Row) =>
    columns[column].items.filter(({ id }) => id !== row.id);

  function placeAt({ x, y }: Point, row: Row): Place | null {
    const element = [...(area.current?.querySelectorAll<HTMLElement>("[data-column]") ?? [])].find(
      (each) => {
        const { left, right, top, bottom } = each.getBoundingClientRect();
        return x > left - 8 && x < right + 8 && y > top - 24 && y < bottom + 80;
      },
    );
    if (!element) return null;
    const above = [...element.querySelectorAll(`article:not([data-id="${row.id}"])`)].filter(
      (card) => {
        const { top, height } = card.getBoundingClientRect();
        return top + height / 2 < y;
      },
    );
    return { column: Number(element.dataset.column), index: above.length };
  }

  function drop(row: Row, place: Place | null) {
    setHeld(undefined);
    if (!place) return;
    const column = columns[place.column];
    if (accepts(row, column)) void board.move(row, place);
    else toast.error(`“${row.label}” cannot be moved to ${column.title} from here.`);
  }

  function onKey(event: KeyboardEvent, row: Row, home: Place) {
    const place = held?.place;
    if (event.key === " " || (event.key === "Enter" && place)) {
      setFocused(row.id);
      if (place) drop(row, place);
      else setHeld({ row, place: home, byKeyboard: true });
    } else if (place && event.key === "Escape") {
      setHeld(undefined);
    } else if (place && event.key.startsWith("Arrow")) {
      const open = shown.filter((each) => accepts(row, each)).map((each) => columns.indexOf(each));
      const across = { ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? 0;
      const down = { ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0;
      const column = open[open.indexOf(place.column) + across] ?? place.column;
      const index = Math.max(0, Math.min(place.index + down, others(column, row).length));
      setHeld({ row, place: { column, index }, byKeyboard: true });
      area.current
        ?.querySelector(`[data-column="${column}"] h2`)
        ?.scrollIntoView({ block: "nearest", inline: "center" });
    } else {
      return;
    }
    event.preventDefault();
  }

  if (board.error) {
    return (
      <div className="card">
        <ErrorState error={board.error} onRetry={board.refetch} />
      </div>
    );
  }
  return (
    <DragArea<Row>
      onStart={(row) => setHeld({ row, place: null })}
      onMove={(point) => {
        const place = held && placeAt(point, held.row);
        if (held && JSON.stringify(place) !== JSON.stringify(held.place))
          setHeld({ ...held, place: place ?? null });
      }}
      onDrop={(point) => held && drop(held.row, placeAt(point, held.row))}
      onCancel={() => setHeld(undefined)}
      overlay={
        held && (
          <div className="relative rotate-2 rounded-xl border border-accent bg-surface opacity-90 shadow-xl">
            <CardFace {...props} row={held.row} />
          </div>
        )
      }
    >
      <div
        ref={area}
        role="group"
        aria-label={`Board of ${resource.plural}`}
        aria-busy={board.loading || board.busy}
        tabIndex={0}
        className={clsx("relative flex gap-3 overflow-x-auto pb-3", !held && "max-sm:snap-x")}
      >
        {columns.map((column, at) => {
          if (!shown.includes(column)) return null;
          const open = !held || accepts(held.row, column);
          const target = held?.place?.column === at && open ? held.place.index : undefined;
          const rest = held ? others(at, held.row) : column.items;
          const adds =
            canCreate && (start === undefined || column.value === start || startsAnywhere);
          return (
            <BoardColumn
              key={at}
              column={column}
              position={at}
              singular={resource.singular}
              state={
                board.loading
                  ? "loading"
                  : !open
                    ? "closed"
                    : target !== undefined
                      ? "target"
                      : "idle"
              }
              dropsLast={target === rest.length}
              roomy={shown.length > MOST_THAT_FIT}
              settled={at === columns.length - 1 || column.tone === "green"}
              onAdd={adds ? () => setAdding({ ...params, [by]: column.value }) : undefined}
              onMore={() => board.more(at)}
            >
              {column.items.map((row, index) => (
                <BoardCard
                  key={row.id}
                  row={row}
                  help={help}
                  held={
                    held?.row.id === row.id ? (held.byKeyboard ? "keyboard" : "pointer") : undefined
                  }
                  dropsBefore={target !== undefined && rest[target]?.id === row.id}
                  takesFocus={focused === row.id}
                  onKey={(event) => onKey(event, row, { column: at, index })}
                  onBlur={() => held?.byKeyboard && setHeld(undefined)}
                >
                  <CardFace {...props} row={row}>
                    {row.can_edit && (
                      <MoveMenu
                        label={row.label}
                        targets={shown.filter((other) => other !== column && accepts(row, other))}
                        onMove={(to) => {
                          const place = columns.findIndex((each) => each.value === to.value);
                          setFocused(row.id);
                          drop(row, { column: place, index: 0 });
                        }}
                      />
                    )}
                  </CardFace>
                </BoardCard>
              ))}
            </BoardColumn>
          );
        })}
        <p id={help} hidden>
          Press space to pick the card up, the arrow keys to move it, and space again to put it
          down.
        </p>
        <p aria-live="assertive" className="sr-only">
          {held?.byKeyboard &&
            held.place &&
            `${columns[held.place.column].title}, position ${held.place.index + 1}`}
        </p>
      </div>
      {adding && (
        <AddDialog
          resource={resource}
          form={props.form}
          presets={adding}
          onClose={() => setAdding(undefined)}
        />
      )}
    </DragArea>
  );
}
