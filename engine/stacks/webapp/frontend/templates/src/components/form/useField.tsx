import clsx from "clsx";
import type { ReactNode } from "react";
import { type Control, type FieldValues, type Path, useController } from "react-hook-form";

export interface FieldProps<Values extends FieldValues> {
  control: Control<Values>;
  name: Path<Values>;
  label: string;
  required?: boolean;
  hint?: string;
  /** Takes the form's whole width. */
  wide?: boolean;
}

interface FieldOptions<Value> {
  /** The value to start from when the form has none. */
  fallback?: Value;
  /** Returns what is wrong with a value that is not empty. */
  check?: (value: Value) => string | undefined;
}

/** Ties one control to its form: its value, its validation and its accessibility attributes. */
export function useField<Values extends FieldValues, Value>(
  { control, name, required, hint }: FieldProps<Values>,
  { fallback, check }: FieldOptions<Value> = {},
) {
  const id = `field-${name}`;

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
    defaultValue: (fallback ?? null) as never,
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

export function FieldFrame({
  name,
  label,
  required,
  hint,
  wide,
  error,
  children,
}: FieldFrameProps) {
  return (
    <div className={clsx(wide && "col-span-full")}>
      <div className="mb-1.5 flex items-baseline justify-between gap-3">
        <label htmlFor={`field-${name}`} className="min-w-0 font-medium">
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
  if (!error && !hint) return null;
  return (
    <p
      id={`field-${name}-note`}
      role={error ? "alert" : undefined}
      className={clsx("mt-1.5 text-[0.8125rem]", error ? "text-danger" : "text-muted")}
    >
      {error ?? hint}
    </p>
  );
}
