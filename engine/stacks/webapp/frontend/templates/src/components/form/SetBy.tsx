import { type ReactNode, use } from "react";
import { useAllowed } from "@/lib/access";
import { FormScope } from "./useField";

interface SetByProps {
  name: string;
  grants: string[];
  children: ReactNode;
}

/** Shows a field only to those who may set it. */
export function SetBy({ name, grants, children }: SetByProps) {
  const { row } = use(FormScope);
  // A grant through another row cannot be tried until this one exists.
  const onNewRow = useAllowed(grants.filter((grant) => !grant.startsWith("via:")));
  return (row ? !row.locked_keys.includes(name) : onNewRow) && children;
}
