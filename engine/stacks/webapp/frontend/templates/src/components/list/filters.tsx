import { useAllowed } from "@/lib/access";
import { fromLocalInput, toLocalInput } from "@/lib/format";
import { parseId } from "@/lib/hooks";
import type { Source } from "@/lib/resource";
import { RowPicker } from "../ui/RowPicker";
import { Select } from "../ui/Select";
import { ParamInput } from "./ParamInput";
import { useListParams } from "./useListParams";

const LABEL = "mb-1.5 block max-w-full truncate text-xs font-medium text-muted";

interface FilterProps {
  name: string;
  label: string;
}

interface ChoiceFilterProps extends FilterProps {
  choices: readonly { value: string; text?: string }[];
}

export function ChoiceFilter({ name, label, choices }: ChoiceFilterProps) {
  const list = useListParams();
  return (
    <div>
      <label htmlFor={`${list.id}-${name}`} className={LABEL}>
        {label}
      </label>
      <Select
        id={`${list.id}-${name}`}
        value={list.get(name)}
        onChange={(event) => list.set(name, event.target.value)}
      >
        <option value="">Any</option>
        {choices.map(({ value, text }) => (
          <option key={value} value={value}>
            {text ?? value}
          </option>
        ))}
      </Select>
    </div>
  );
}

const YES_OR_NO = [
  { value: "true", text: "Yes" },
  { value: "false", text: "No" },
];

export function BooleanFilter(props: FilterProps) {
  return <ChoiceFilter choices={YES_OR_NO} {...props} />;
}

export function ReferenceFilter({ name, label, source }: FilterProps & { source: Source }) {
  const list = useListParams();
  if (!useAllowed(source.readers)) return null;
  return (
    <div>
      <label htmlFor={`${list.id}-${name}`} className={LABEL}>
        {label}
      </label>
      <RowPicker
        id={`${list.id}-${name}`}
        source={source}
        placeholder="Any"
        value={parseId(list.get(name))}
        onChange={(id) => list.set(name, id)}
      />
    </div>
  );
}

const RANGE_INPUTS = {
  integer: { type: "number" },
  number: { type: "number", step: "any" },
  money: { type: "number", step: "0.01" },
  date: { type: "date", max: "9999-12-31" },
  datetime: {
    type: "datetime-local",
    max: "9999-12-31T23:59",
    toText: toLocalInput,
    toValue: fromLocalInput,
  },
};

export function RangeFilter({
  name,
  label,
  kind,
}: FilterProps & { kind: keyof typeof RANGE_INPUTS }) {
  const input = RANGE_INPUTS[kind];
  return (
    <fieldset className={kind === "datetime" ? "min-w-0 @xl:col-span-2" : "min-w-0"}>
      <legend className={LABEL}>{label}</legend>
      <div className="flex items-center gap-2">
        <ParamInput
          param={`${name}_min`}
          aria-label={`${label}, from`}
          placeholder="Min"
          {...input}
        />
        <span className="text-muted">–</span>
        <ParamInput
          param={`${name}_max`}
          aria-label={`${label}, to`}
          placeholder="Max"
          {...input}
        />
      </div>
    </fieldset>
  );
}

export function MineFilter() {
  const choices = [{ value: "true", text: "Me" }];
  if (!useAllowed(["signed_in"])) return null;
  return <ChoiceFilter name="mine" label="Added by" choices={choices} />;
}
