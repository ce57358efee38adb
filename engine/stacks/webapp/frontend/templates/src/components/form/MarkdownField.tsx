import clsx from "clsx";
import { Eye } from "lucide-react";
import { useState } from "react";
import type { FieldValues } from "react-hook-form";
import { Markdown } from "../Markdown";
import { atMost, MAX_LONG_TEXT } from "./fields";
import { FieldFrame, type FieldProps, useField } from "./useField";

export function MarkdownField<Values extends FieldValues>(props: FieldProps<Values>) {
  const { value, setValue, error, attributes } = useField(props, { check: atMost(MAX_LONG_TEXT) });
  const [initialText] = useState(value ?? "");
  const [previewing, setPreviewing] = useState(false);
  return (
    <FieldFrame {...props} wide error={error}>
      <textarea
        rows={6}
        className="control block rounded-b-none py-2 leading-relaxed"
        defaultValue={initialText}
        onChange={({ target }) => setValue(target.value.trim() || null)}
        {...attributes}
      />
      <div className="rounded-b-lg border border-t-0 border-line-strong bg-subtle">
        <div className="flex items-center justify-between gap-3 py-1 pr-1 pl-3 text-xs text-muted">
          <span className="truncate">Markdown works: **bold**, - lists, # headings</span>
          <button
            type="button"
            aria-pressed={previewing}
            className={clsx(
              "flex items-center gap-1.5 rounded-md px-2 py-1.5 font-medium hover:text-ink",
              previewing && "bg-tint text-accent",
            )}
            onClick={() => setPreviewing(!previewing)}
          >
            <Eye /> Preview
          </button>
        </div>
        {previewing && (
          <div className="border-t p-4">
            <Markdown text={value ?? "Nothing to preview yet."} />
          </div>
        )}
      </div>
    </FieldFrame>
  );
}
