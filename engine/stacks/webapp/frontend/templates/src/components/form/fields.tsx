import clsx from "clsx";
import { type ComponentProps, useState } from "react";
import type { FieldValues } from "react-hook-form";
import { useSearchParams } from "react-router";
import { currencySymbol, formatNumber, fromLocalInput, toLocalInput } from "@/lib/format";
import { parseId } from "@/lib/hooks";
import type { RowRef, Source } from "@/lib/resource";
import type { Choice } from "../ui/Badge";
import { RowPicker } from "../ui/RowPicker";
import { Select } from "../ui/Select";
import { FieldFrame, FieldNote, type FieldProps, useField } from "./useField";

const MAX_TEXT = 200;
const MAX_LONG_TEXT = 20_000;

const atMost = (limit: number) => (text: string) =>
  [...text].length > limit ? `Use at most ${formatNumber(limit)} characters.` : undefined;
const matching = (pattern: RegExp, message: string) => (text: string) =>
  pattern.test(text) ? undefined : message;
const trimmed = (text: string) => text.trim();

interface InputFieldProps<Values extends FieldValues, Value> extends FieldProps<Values> {
  input?: ComponentProps<"input">;
  unit?: string;
  toValue: (text: string) => Value;
  toText?: (value: Value) => string;
  check?: (value: Value) => string | undefined;
}

/** The input keeps the text as typed, and the form keeps the value that the API takes. */
export function InputField<Values extends FieldValues, Value>(
  props: InputFieldProps<Values, Value>,
) {
  const { input, unit, toValue, toText = String, check } = props;
  const { value, setValue, error, attributes } = useField(props, { check });
  const [initialText] = useState(value === null ? "" : toText(value));
  return (
    <FieldFrame {...props} error={error}>
      <div className="flex">
        {unit && (
          <span className="grid shrink-0 place-items-center rounded-l-lg border border-r-0 border-line-strong bg-subtle px-3 text-muted">
            {unit}
          </span>
        )}
        <input
          className={clsx("control", unit && "rounded-l-none")}
          defaultValue={initialText}
          onChange={({ target }) => setValue(target.value.trim() ? toValue(target.value) : null)}
          {...input}
          {...attributes}
        />
      </div>
    </FieldFrame>
  );
}

type TypedProps<Values extends FieldValues> = FieldProps<Values> & { autoComplete?: string };

export function TextField<Values extends FieldValues>(props: TypedProps<Values>) {
  const input = { autoComplete: props.autoComplete ?? "off" };
  return <InputField {...props} input={input} toValue={trimmed} check={atMost(MAX_TEXT)} />;
}

export function EmailField<Values extends FieldValues>(props: TypedProps<Values>) {
  return (
    <InputField
      {...props}
      input={{ type: "email", placeholder: "name@example.com", autoComplete: props.autoComplete }}
      toValue={trimmed}
      check={matching(/^[^\s@]+@[^\s@]+\.[^\s@]+$/, "Enter an address such as name@example.com.")}
    />
  );
}

export function UrlField<Values extends FieldValues>(props: FieldProps<Values>) {
  return (
    <InputField
      {...props}
      input={{ type: "url", placeholder: "https://example.com" }}
      toValue={(text) => (text.includes(":") ? "" : "https://") + text.trim()}
      check={matching(/^https?:\/\/\S+$/i, "Enter a web address such as https://example.com.")}
    />
  );
}

export function PhoneField<Values extends FieldValues>(props: FieldProps<Values>) {
  return <InputField {...props} input={{ type: "tel" }} toValue={trimmed} />;
}

export function IntegerField<Values extends FieldValues>(props: FieldProps<Values>) {
  return (
    <InputField
      {...props}
      input={{ type: "number" }}
      toValue={Number}
      check={(value) => (Number.isInteger(value) ? undefined : "Enter a whole number.")}
    />
  );
}

export function NumberField<Values extends FieldValues>(props: FieldProps<Values>) {
  return <InputField {...props} input={{ type: "number", step: "any" }} toValue={Number} />;
}

export function MoneyField<Values extends FieldValues>(props: FieldProps<Values>) {
  return (
    <InputField
      {...props}
      input={{ type: "number", step: "0.01", placeholder: "0.00" }}
      unit={currencySymbol}
      toValue={trimmed}
      check={matching(/^-?\d*(\.\d{1,2})?$/, "Enter an amount with at most two decimals.")}
    />
  );
}

export function DateField<Values extends FieldValues>(props: FieldProps<Values>) {
  return <InputField {...props} input={{ type: "date", max: "9999-12-31" }} toValue={trimmed} />;
}

export function DateTimeField<Values extends FieldValues>(props: FieldProps<Values>) {
  return (
    <InputField
      {...props}
      input={{ type: "datetime-local", max: "9999-12-31T23:59" }}
      toValue={fromLocalInput}
      toText={toLocalInput}
    />
  );
}

export function LongTextField<Values extends FieldValues>(props: FieldProps<Values>) {
  const { value, setValue, error, attributes } = useField(props, { check: atMost(MAX_LONG_TEXT) });
  const [initialText] = useState(value ?? "");
  return (
    <FieldFrame {...props} wide error={error}>
      <textarea
        rows={5}
        className="control block py-2 leading-relaxed"
        defaultValue={initialText}
        onChange={({ target }) => setValue(target.value.trim() || null)}
        {...attributes}
      />
    </FieldFrame>
  );
}

export function BooleanField<Values extends FieldValues>(props: FieldProps<Values>) {
  const { value, setValue, error, attributes } = useField<Values, boolean>(props, {
    fallback: false,
  });
  return (
    <div className="sm:pt-6.5">
      <label className="control flex cursor-pointer items-center gap-3 py-2 font-medium">
        <input
          type="checkbox"
          className="size-4 shrink-0 accent-accent"
          checked={value ?? false}
          onChange={({ target }) => setValue(target.checked)}
          {...attributes}
        />
        <span className="min-w-0">{props.label}</span>
      </label>
      <FieldNote {...props} error={error} />
    </div>
  );
}

export function ChoiceField<Values extends FieldValues>(
  props: FieldProps<Values> & { choices: readonly Choice[] },
) {
  const { value, setValue, error, attributes } = useField<Values, string>(props);
  return (
    <FieldFrame {...props} error={error}>
      <Select
        value={value ?? ""}
        onChange={({ target }) => setValue(target.value || null)}
        {...attributes}
      >
        <option value="">{props.required ? "Choose…" : "None"}</option>
        {props.choices.map((choice) => (
          <option key={choice.value} value={choice.value}>
            {choice.value}
          </option>
        ))}
      </Select>
    </FieldFrame>
  );
}

/** In a new row it starts from the address, as in `?company_id=3`. */
export function ReferenceField<Values extends FieldValues>(
  props: FieldProps<Values> & { source: Source; known?: RowRef | null },
) {
  const [search] = useSearchParams();
  const fallback = parseId(search.get(props.name)) ?? undefined;
  const { value, setValue, error, attributes } = useField(props, { fallback });
  return (
    <FieldFrame {...props} error={error}>
      <RowPicker
        source={props.source}
        known={props.known}
        placeholder="Choose…"
        value={value}
        onChange={setValue}
        {...attributes}
      />
    </FieldFrame>
  );
}
