import clsx from "clsx";
import { ChevronDown } from "lucide-react";
import type { ComponentProps } from "react";

export function Select({ className, ...props }: ComponentProps<"select">) {
  return (
    <div className={clsx("relative min-w-0", className)}>
      <select className="control appearance-none truncate pr-9" {...props} />
      <ChevronDown className="pointer-events-none absolute top-3 right-3 text-muted" />
    </div>
  );
}
