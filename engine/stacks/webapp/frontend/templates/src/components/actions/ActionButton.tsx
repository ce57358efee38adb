import { type ReactNode, useId, useState } from "react";
import { type Control, type FieldValues, useForm } from "react-hook-form";
import { useNavigate } from "react-router";
import { toast } from "sonner";
import { useRefresh } from "@/lib/queries";
import { submitTo } from "../form/submit";
import { FormScope } from "../form/useField";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { ErrorNote } from "../ui/States";

export interface ActionsProps<Row> {
  row: Row;
  small?: boolean;
}

interface ActionButtonProps<Input, Output> {
  label: string;
  /** The name of the row that it is done to. */
  subject: string;
  small?: boolean;
  primary?: boolean;
  run: (input: Input) => Promise<Output>;
  /** With these, it asks for its input first. */
  fields?: (control: Control) => ReactNode;
  message?: (output: Output) => string | null;
  /** The address to go to afterwards. */
  next?: (output: Output) => string | null;
  /** What to show afterwards, as `DetailItem`s. */
  result?: (output: Output) => ReactNode;
}

export function ActionButton<Input, Output>(props: ActionButtonProps<Input, Output>) {
  const { label, subject, small, primary, run, fields, message, next, result } = props;
  const [state, setState] = useState<"idle" | "asking" | "running" | { output: Output }>("idle");
  const navigate = useNavigate();
  const refresh = useRefresh();
  const close = () => setState("idle");

  async function perform(input: FieldValues) {
    const output = await run(input as Input);
    const [text, path] = [message?.(output), next?.(output)];
    if (text || !result) toast.success(text || `${label}: done`);
    setState(result ? { output } : "idle");
    if (path) await navigate(path);
    // A result stays in view until it is closed, even if its row is about to leave the list.
    if (!result) await refresh();
  }

  function start() {
    setState(fields ? "asking" : "running");
    if (fields) return;
    perform({}).catch((error: Error) => {
      toast.error(error.message);
      close();
    });
  }

  function dismiss() {
    close();
    void refresh();
  }

  return (
    <>
      <Button
        small={small}
        variant={primary ? "primary" : "secondary"}
        busy={state === "running"}
        onClick={start}
      >
        <span className="truncate">{label}</span>
      </Button>
      {state !== "idle" && state !== "running" && (
        <Dialog title={label} description={subject} onClose={state === "asking" ? close : dismiss}>
          {state === "asking" ? (
            <InputForm label={label} fields={fields} onSubmit={perform} onCancel={close} />
          ) : (
            <dl className="space-y-4">{result?.(state.output)}</dl>
          )}
        </Dialog>
      )}
    </>
  );
}

interface InputFormProps {
  label: string;
  fields?: (control: Control) => ReactNode;
  onSubmit: (input: FieldValues) => Promise<void>;
  onCancel: () => void;
}

function InputForm({ label, fields, onSubmit, onCancel }: InputFormProps) {
  const form = useForm();
  const { errors, isSubmitting } = form.formState;
  return (
    <form noValidate className="space-y-5" onSubmit={submitTo(form, onSubmit)}>
      <FormScope value={{ id: useId() }}>{fields?.(form.control)}</FormScope>
      {errors.root && <ErrorNote>{errors.root.message}</ErrorNote>}
      <div className="flex justify-end gap-2">
        <Button onClick={onCancel}>Cancel</Button>
        <Button type="submit" variant="primary" busy={isSubmitting}>
          {label}
        </Button>
      </div>
    </form>
  );
}
