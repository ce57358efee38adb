import { type ComponentProps, useEffect, useEffectEvent, useState } from "react";
import { useListParams } from "./useListParams";

interface ParamInputProps extends ComponentProps<"input"> {
  param: string;
  toText?: (value: string) => string;
  toValue?: (text: string) => string;
}

/** An input that writes to the address once typing pauses, and otherwise follows it. */
export function ParamInput({
  param,
  toText = String,
  toValue = String,
  ...props
}: ParamInputProps) {
  const list = useListParams();
  const value = list.get(param);
  const [draft, setDraft] = useState<string | null>(null);
  const draftValue = draft && toValue(draft);
  const commit = useEffectEvent(() => list.set(param, draftValue));

  useEffect(() => {
    if (draftValue === null) return;
    if (draftValue === value) return setDraft(null);
    const timer = setTimeout(commit, 250);
    return () => clearTimeout(timer);
  }, [draftValue, value]);

  return (
    <input
      className="control"
      value={draft ?? (value && toText(value))}
      onChange={(event) => setDraft(event.target.value)}
      {...props}
    />
  );
}
