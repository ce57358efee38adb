import { humanize } from "@/lib/format";
import { BooleanValue, NumberValue, TextValue } from "../values";

/** Shows the lists and objects in an action's output. */
export function NestedValue({ value }: { value: unknown }) {
  if (Array.isArray(value) && value.length > 0) {
    return (
      <ul className="divide-y rounded-lg border font-normal">
        {value.map((item, index) => (
          <li key={index} className="px-3 py-2">
            <NestedValue value={item} />
          </li>
        ))}
      </ul>
    );
  }
  if (value === null || Array.isArray(value)) return <TextValue value={null} />;
  if (typeof value === "boolean") return <BooleanValue value={value} />;
  if (typeof value === "number") return <NumberValue value={value} />;
  if (typeof value !== "object") return <TextValue value={`${value}`} />;
  if ("id" in value && "label" in value) return <TextValue value={`${value.label}`} />;
  return (
    <dl className="flex flex-wrap gap-x-6 gap-y-2">
      {Object.entries(value).map(([key, part]) => (
        <div key={key} className="min-w-0">
          <dt className="text-xs text-muted">{humanize(key)}</dt>
          <dd>
            <NestedValue value={part} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
