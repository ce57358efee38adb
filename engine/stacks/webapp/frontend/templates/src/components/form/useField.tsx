import clsx from "clsx";
import { createContext, type ReactNode, use, useState } from "react";
import { type Control, type FieldValues, type Path, useController } from "react-hook-form";
import type { Params } from "@/lib/http";
import type { BaseRow } from "@/lib/resource";

interface Scope {
  /** Keeps ids apart when a page has several forms. */
  id: string;
  /** The row that is being changed, if it is no new one. */
  row?: BaseRow;
  presets?: Params;
  /** The keys that are sent but not shown. Without it, the references that are preset. */
  hide?: string[];
}

export const FormScope = createContext<Scope>({ id: "field" });

export interface FieldProps<Values extends FieldValues> {
  control: Control<Values>;
  name: Path<Values>;
  label: string;
  required?: boolean;
  hint?: string;
  /** A new row's value, as text. */
  initial?: string;
  /** Takes the form's whole width. */
  wide?: boolean;
}

interface FieldOptions<Value> {
  /** Reads a preset or the initial value. Without it, the text is the value. */
  parse?: (text: string) => Value | null;
  /** The value to start from when there is neither. */
  fallback?: Value;
  /** Returns what is wrong with a value that is not empty. */
  check?: (value: Value) => string | undefined;
}

/** Ties one control to its form: its value, its validation and its accessibility attributes. */
export function useField<Values extends FieldValues, Value>(
  { control, name, required, hint, initial }: FieldProps<Values>,
  { parse, fallback, check }: FieldOptions<Value> = {},
) {
  const scope = use(FormScope);
  const id = `${scope.id}-${name}`;
  const [start] = useState(() => {
    const preset = Object.hasOwn(scope.presets ?? {}, name) ? scope.presets?.[name] : null;
    const text = scope.row ? "" : `${preset ?? ""}` || initial;
    return (text && parse ? parse(text) : text || null) ?? fallback ?? null;
  });

  function validate(value: Value | null) {
    // A half-typed date or number reads as empty, and must not be saved as such.
    const element = document.getElementById(id);
    if (element instanceof HTMLInputElement && element.validity.badInput) {
      return element.type === "number" ? "Enter a number." : "Enter a complete, real date.";
    }
    if (value === null) return required ? "This is required." : undefined;
    return check?.(value);
  }

  const { field, fieldState } = useController({
    control,
    name,
    defaultValue: start as never,
    rules: { validate },
  });
  const error = fieldState.error?.message;
  return {
    value: field.value as Value | null,
    setValue: field.onChange as (value: Value | null) => void,
    error,
    attributes: {
      id,
      name,
      ref: field.ref,
      onBlur: field.onBlur,
      "aria-required": required,
      "aria-invalid": Boolean(error),
      "aria-describedby": error || hint ? `${id}-note` : undefined,
    },
  };
}

interface FieldFrameProps extends Omit<FieldProps<FieldValues>, "control"> {
  error?: string;
  children: ReactNode;
}

export function useHidden(name: string): boolean {
  const { hide, presets } = use(FormScope);
  return hide ? hide.includes(name) : /_ids?$/.test(name) && Boolean(presets?.[name]);
}

export function FieldFrame(props: FieldFrameProps) {
  const { name, label, required, hint, wide, error, children } = props;
  const { id } = use(FormScope);
  if (useHidden(name)) return null;
  return (
    <div className={clsx("min-w-0", wide && "col-span-full")}>
      <div className="mb-1.5 flex items-baseline justify-between gap-3">
        <label htmlFor={`${id}-${name}`} className="min-w-0 font-medium">
          {label}
        </label>
        {!required && <span className="text-xs text-muted">Optional</span>}
      </div>
      {children}
      <FieldNote name={name} error={error} hint={hint} />
    </div>
  );
}

export function FieldNote({ name, error, hint }: Pick<FieldFrameProps, "name" | "error" | "hint">) {
  const { id } = use(FormScope);
  if (!error && !hint) return null;
  return (
    <p
      id={`${id}-${name}-note`}
      role={error ? "alert" : undefined}
      className={clsx("mt-1.5 text-[0.8125rem]", error ? "text-danger" : "text-muted")}
    >
      {error ?? hint}
    </p>
  );
}
