import { X } from "lucide-react";
import { useState } from "react";
import type { FieldValues } from "react-hook-form";
import { useViewer } from "@/lib/access";
import { capitalize } from "@/lib/format";
import { parseId } from "@/lib/hooks";
import type { RowRef, Source } from "@/lib/resource";
import { RowPicker } from "../ui/RowPicker";
import { FieldFrame, type FieldProps, useField } from "./useField";

export function ReferencesField<Values extends FieldValues>(
  props: FieldProps<Values> & { source: Source; known?: RowRef[] },
) {
  const { source, known = [] } = props;
  const viewer = useViewer();
  const { value, setValue, error, attributes } = useField<Values, number[]>(props, {
    parse: (text) => text.split(",").flatMap((id) => (id === "me" ? viewer?.id : parseId(id)) ?? []),
    fallback: [],
  });
  const [picked, setPicked] = useState<RowRef[]>([]);
  const ids = value ?? [];
  const atHand = [...picked, ...known, source.path === "/users" ? viewer : null];
  const labelOf = (id: number) =>
    atHand.find((row) => row?.id === id)?.label ?? `${capitalize(source.singular)} #${id}`;
  const remove = (id: number) => setValue(ids.filter((other) => other !== id));

  function toggle(row: RowRef) {
    setPicked([...picked, row]);
    if (ids.includes(row.id)) remove(row.id);
    else setValue([...ids, row.id]);
  }

  return (
    <FieldFrame {...props} error={error}>
      <RowPicker
        source={source}
        placeholder={`Add ${source.plural}…`}
        value={null}
        ticked={ids}
        onChange={(_, row) => row && toggle(row)}
        {...attributes}
      />
      <ul className="mt-2 flex flex-wrap gap-1.5 empty:hidden">
        {ids.map((id) => (
          <li key={id} className="flex max-w-full items-center rounded-md bg-tint pl-2.5">
            <span className="truncate text-xs font-medium">{labelOf(id)}</span>
            <button
              type="button"
              aria-label={`Remove ${labelOf(id)}`}
              className="rounded-md p-1.5 text-muted hover:text-ink"
              onClick={() => remove(id)}
            >
              <X className="size-3.5" />
            </button>
          </li>
        ))}
      </ul>
    </FieldFrame>
  );
}
