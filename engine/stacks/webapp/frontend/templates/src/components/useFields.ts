import { useState } from "react";

type Typed = { target: { value: string } };

/** The texts of a small form: `<Input label="Name" {...bind("name")} />`. */
export function useFields<Key extends string>(initial: Record<Key, string>) {
  const [values, setValues] = useState(initial);
  const set = (changes: Partial<Record<Key, string>>) =>
    setValues((old) => ({ ...old, ...changes }));
  const bind = (key: Key) => ({
    value: values[key],
    onChange: ({ target: { value } }: Typed) => setValues((old) => ({ ...old, [key]: value })),
  });
  return { values, bind, set, reset: () => setValues(initial) };
}
