import { useQueryClient } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { type Control, type DefaultValues, type FieldValues, useForm } from "react-hook-form";
import { toast } from "sonner";
import { capitalize } from "@/lib/format";
import type { Params } from "@/lib/http";
import { rowKey, useRefresh } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/States";
import { submitTo } from "./submit";
import { FormScope } from "./useField";

export interface FormProps<Row> {
  /** The row to change. Without one, the form adds a row. */
  row?: Row;
  /** The values that a new row starts from, by key. */
  presets?: Params;
  /** The keys that are sent but not shown. Without it, the references that are preset. */
  hide?: string[];
  /** The form's accessible name. */
  label?: string;
  submitLabel?: string;
  /** Shows no toast. */
  quiet?: boolean;
  /** Starts the ids of its controls. */
  id?: string;
  onSaved?: (row: Row) => unknown;
  onCancel?: () => void;
}

interface FormViewProps<Row extends BaseRow, Input extends FieldValues> extends FormProps<Row> {
  resource: Resource<Row, Input>;
  children: (control: Control<Input>) => ReactNode;
}

/** Adds or changes a row: on a page of its own, inside another, or in a dialog. */
export function FormView<Row extends BaseRow, Input extends FieldValues>(
  props: FormViewProps<Row, Input>,
) {
  const [added, setAdded] = useState(0);
  // A new key empties the controls, which keep their own text.
  const key = `${props.row?.id} ${added} ${JSON.stringify(props.presets)}`;
  return <Fields key={key} {...props} onAdded={() => setAdded(added + 1)} />;
}

function Fields<Row extends BaseRow, Input extends FieldValues>(
  props: FormViewProps<Row, Input> & { onAdded: () => void },
) {
  const { resource, row, presets, hide, label, quiet, onSaved, onCancel, children } = props;
  const form = useForm<Input>({ defaultValues: row as DefaultValues<Input> | undefined });
  const { dirtyFields, errors, isSubmitting } = form.formState;
  const cache = useQueryClient();
  const refresh = useRefresh();
  const id = useId();

  async function save(values: Input) {
    // Only what changed is sent, so that someone else's edit of another field survives.
    const changes = Object.entries(values).filter(([name]) => Object.hasOwn(dirtyFields, name));
    const saved = await (row
      ? resource.update(row.id, Object.fromEntries(changes) as Partial<Input>)
      : resource.create(values));
    void refresh();
    cache.setQueryData(rowKey(resource, saved.id), saved);
    if (!quiet) toast.success(row ? "Changes saved" : `${capitalize(resource.singular)} added`);
    await onSaved?.(saved);
    if (!row) props.onAdded();
  }

  return (
    <form noValidate aria-label={label} className="@container" onSubmit={submitTo(form, save)}>
      <FormScope value={{ id: props.id ?? id, row, presets, hide }}>
        <div className="grid grid-cols-1 gap-5 @md:grid-cols-2">{children(form.control)}</div>
      </FormScope>
      <div className="mt-5 space-y-4">
        {errors.root && <ErrorNote>{errors.root.message}</ErrorNote>}
        <div className="flex justify-end gap-2">
          {onCancel && <Button onClick={onCancel}>Cancel</Button>}
          <Button type="submit" variant="primary" busy={isSubmitting} className="min-w-0">
            <span className="truncate">
              {props.submitLabel ?? (row ? "Save changes" : `Add ${resource.singular}`)}
            </span>
          </Button>
        </div>
      </div>
    </form>
  );
}
