import { useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { FieldValues, UseFormReturn } from "react-hook-form";
import { useLocation, useNavigate } from "react-router";
import { toast } from "sonner";
import { capitalize } from "@/lib/format";
import { rowKey } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { PageHeader } from "../layout/PageHeader";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/States";
import { submitTo } from "./submit";

interface FormViewProps<Row extends BaseRow, Input extends FieldValues> {
  resource: Resource<Row, Input>;
  form: UseFormReturn<Input>;
  /** The row to change. Without one, the form adds a row. */
  row?: Row;
  children: ReactNode;
}

export function FormView<Row extends BaseRow, Input extends FieldValues>(
  props: FormViewProps<Row, Input>,
) {
  const { resource, form, row, children } = props;
  const navigate = useNavigate();
  const openedDirectly = useLocation().key === "default";
  const cache = useQueryClient();
  const { dirtyFields, errors, isSubmitting } = form.formState;
  const back = row ? { path: `${resource.path}/${row.id}`, title: row.label } : resource;

  async function save(values: Input) {
    // Only what changed is sent, so that someone else's edit of another field survives.
    const changes = Object.entries(values).filter(([name]) => Object.hasOwn(dirtyFields, name));
    const saved = await (row
      ? resource.update(row.id, Object.fromEntries(changes) as Partial<Input>)
      : resource.create(values));
    cache.removeQueries({ type: "inactive" });
    cache.setQueryData(rowKey(resource, saved.id), saved);
    toast.success(row ? "Changes saved" : `${capitalize(resource.singular)} added`);
    await navigate(`${resource.path}/${saved.id}`, { replace: true });
  }

  return (
    <div className="mx-auto max-w-3xl">
      <PageHeader title={`${row ? "Edit" : "New"} ${resource.singular}`} back={back} />
      <form noValidate className="card" onSubmit={submitTo(form, save)}>
        <div className="grid grid-cols-1 gap-5 p-5 sm:grid-cols-2 sm:p-7">{children}</div>
        <div className="space-y-4 rounded-b-2xl border-t bg-subtle px-5 py-4 sm:px-7">
          {errors.root && <ErrorNote>{errors.root.message}</ErrorNote>}
          <div className="flex justify-end gap-2">
            <Button onClick={() => (openedDirectly ? navigate(back.path) : navigate(-1))}>
              Cancel
            </Button>
            <Button type="submit" variant="primary" busy={isSubmitting} className="min-w-0">
              <span className="truncate">{row ? "Save changes" : `Add ${resource.singular}`}</span>
            </Button>
          </div>
        </div>
      </form>
    </div>
  );
}
