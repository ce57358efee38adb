import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { initials } from "@/lib/format";
import type { RowRef } from "@/lib/resource";
import { hueStyle } from "./Badge";

// Steps of the golden angle keep the colours of neighbouring rows far apart.
const HUE_STEP = 137.5;

interface AvatarProps {
  row: RowRef;
  /** Stands in for initials when the row goes by a number, as in "Order #3". */
  icon?: LucideIcon;
  large?: boolean;
}

export function Avatar({ row, icon: Icon, large }: AvatarProps) {
  const numbered = row.label.endsWith(`#${row.id}`);
  return (
    <span
      aria-hidden
      className={clsx(
        "tone grid shrink-0 place-items-center font-semibold",
        large ? "size-14 rounded-2xl text-lg ring-1 ring-current/15" : "size-9 rounded-xl text-xs",
      )}
      style={hueStyle((row.id * HUE_STEP + 120) % 360)}
    >
      {numbered && Icon ? <Icon className={clsx(large && "size-6")} /> : initials(row.label)}
    </span>
  );
}
