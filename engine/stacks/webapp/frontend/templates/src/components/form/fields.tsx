import clsx from "clsx";
import { type ComponentProps, use, useState } from "react";
import type { FieldValues } from "react-hook-form";
import { useViewer } from "@/lib/access";
import { currencySymbol, formatNumber, fromLocalInput, today, toLocalInput } from "@/lib/format";
import { parseId } from "@/lib/hooks";
import { movesOf, type RowRef, type Source } from "@/lib/resource";
import type { Choice } from "../ui/Badge";
import { RowPicker } from "../ui/RowPicker";
import { Select } from "../ui/Select";
import { FieldFrame, FieldNote, type FieldProps, FormScope, useField, useHidden } from "./useField";

const MAX_TEXT = 200;
export const MAX_LONG_TEXT = 20_000;

export const atMost = (limit: number) => (text: string) =>
  [...text].length > limit ? `Use at most ${formatNumber(limit)} characters.` : undefined;
const matching = (pattern: RegExp, message: string) => (text: string) =>
  pattern.test(text) ? undefined : message;
const trimmed = (text: string) => text.trim();

type RangedProps<Values extends FieldValues> = FieldProps<Values> & { min?: number; max?: number };

/** What a number's limits add to its field: a hint, and a check that says the same. */
function ranged({ min, max }: { min?: number; max?: number }) {
  const [low, high] = [formatNumber(min), formatNumber(max)];
  const bounded = min !== undefined && max !== undefined;
  const limit = min === undefined ? `at most ${high}` : `at least ${low}`;
  const rule = bounded ? `from ${low} to ${high}` : `of ${limit}`;
  const outside = (value: number) => value < (min ?? -Infinity) || value > (max ?? Infinity);
  return {
    hint: bounded ? `From ${low} to ${high}.` : undefined,
    check: (value: number | string) => (outside(+value) ? `Enter a number ${rule}.` : undefined),
  };
}

function parseInstant(text: string): string | null {
  // A day alone, as a calendar gives it, starts in the morning.
  const day = text.length === 10 ? `${text}T09:00` : text;
  return new Date(text === "now" ? Date.now() : day).toJSON();
}

interface InputFieldProps<Values extends FieldValues, Value> extends FieldProps<Values> {
  input?: ComponentProps<"input">;
  unit?: string;
  toValue: (text: string) => Value;
  toText?: (value: Value) => string;
  parse?: (text: string) => Value | null;
  check?: (value: Value) => string | undefined;
}

/** The input keeps the text as typed, and the form keeps the value that the API takes. */
export function InputField<Values extends FieldValues, Value>(
  props: InputFieldProps<Values, Value>,
) {
  const { input, unit, toValue, toText = String, parse = toValue, check } = props;
  const { value, setValue, error, attributes } = useField(props, { parse, check });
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

export function IntegerField<Values extends FieldValues>(props: RangedProps<Values>) {
  const { hint, check } = ranged(props);
  return (
    <InputField
      {...props}
      hint={hint}
      input={{ type: "number", min: props.min, max: props.max }}
      toValue={Number}
      check={(value) => (Number.isInteger(value) ? check(value) : "Enter a whole number.")}
    />
  );
}

export function NumberField<Values extends FieldValues>(props: RangedProps<Values>) {
  const { hint, check } = ranged(props);
  const input = { type: "number", step: "any", min: props.min, max: props.max };
  return <InputField {...props} hint={hint} input={input} toValue={Number} check={check} />;
}

export function MoneyField<Values extends FieldValues>(props: RangedProps<Values>) {
  const { hint, check } = ranged(props);
  const checkCents = matching(/^-?\d*(\.\d{1,2})?$/, "Enter an amount with at most two decimals.");
  return (
    <InputField
      {...props}
      hint={hint}
      input={{ type: "number", step: "0.01", placeholder: "0.00", min: props.min, max: props.max }}
      unit={currencySymbol}
      toValue={trimmed}
      check={(amount: string) => checkCents(amount) ?? check(amount)}
    />
  );
}

export function DateField<Values extends FieldValues>(props: FieldProps<Values>) {
  return (
    <InputField
      {...props}
      input={{ type: "date", max: "9999-12-31" }}
      toValue={trimmed}
      parse={(text) => (text === "today" ? today() : text.slice(0, 10))}
    />
  );
}

export function DateTimeField<Values extends FieldValues>(props: FieldProps<Values>) {
  return (
    <InputField
      {...props}
      input={{ type: "datetime-local", max: "9999-12-31T23:59" }}
      toValue={fromLocalInput}
      toText={toLocalInput}
      parse={parseInstant}
    />
  );
}

export function LongTextField<Values extends FieldValues>(props: FieldProps<Values>) {
  const { value, setValue, error, attributes } = useField(props, { check: atMost(MAX_LONG_TEXT) });
  const [initialText] = useState(value ?? "");
  return (
    <FieldFrame {...props} wide error={error}>
      <textarea
        rows={4}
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
    parse: (text) => text === "true",
    fallback: false,
  });
  if (useHidden(props.name)) return null;
  return (
    <div className="@md:pt-6.5">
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

interface ChoiceFieldProps<Values extends FieldValues> extends FieldProps<Values> {
  choices: readonly (Choice | string)[];
  /** It has transitions: a new row takes the first step, and others only an allowed one. */
  stepwise?: boolean;
}

export function ChoiceField<Values extends FieldValues>(props: ChoiceFieldProps<Values>) {
  const { row } = use(FormScope);
  const all = props.choices.map((choice) => (typeof choice === "string" ? choice : choice.value));
  const { value, setValue, error, attributes } = useField<Values, string>(props, {
    parse: (text) => (all.includes(text) ? text : (props.initial ?? null)),
  });
  const [current] = useState(value);
  if (props.stepwise && !row) return null;
  const moves = props.stepwise && row ? [current, ...movesOf(row, props.name)] : all;
  return (
    <FieldFrame {...props} error={error}>
      <Select
        value={value ?? ""}
        onChange={({ target }) => setValue(target.value || null)}
        {...attributes}
      >
        {!props.stepwise && <option value="">{props.required ? "Choose…" : "None"}</option>}
        {all
          .filter((choice) => moves.includes(choice))
          .map((choice) => (
            <option key={choice} value={choice}>
              {choice}
            </option>
          ))}
      </Select>
    </FieldFrame>
  );
}

export function ReferenceField<Values extends FieldValues>(
  props: FieldProps<Values> & { source: Source; known?: RowRef | null },
) {
  const viewer = useViewer();
  const { value, setValue, error, attributes } = useField<Values, number>(props, {
    parse: (text) => (text === "me" ? (viewer?.id ?? null) : parseId(text)),
  });
  return (
    <FieldFrame {...props} error={error}>
      <RowPicker
        source={props.source}
        known={props.known}
        placeholder="Choose…"
        value={value}
        onChange={(id) => setValue(id)}
        {...attributes}
      />
    </FieldFrame>
  );
}
