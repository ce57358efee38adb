import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { initials } from "@/lib/format";
import type { RowRef } from "@/lib/resource";
import { hueStyle } from "./Badge";

// Steps of the golden angle keep the colours of neighbouring rows far apart.
const HUE_STEP = 137.5;

interface AvatarProps {
  row?: RowRef | null;
  /** For someone who is no row. */
  name?: string | null;
  src?: string | null;
  /** Stands in for initials when the row goes by a number, as in "Order #3". */
  icon?: LucideIcon;
  small?: boolean;
  large?: boolean;
  round?: boolean;
  className?: string;
}

export function Avatar({ row, name, src, icon: Icon, small, large, round, className }: AvatarProps) {
  const label = row?.label ?? name ?? "";
  const seed = row?.id ?? [...label].reduce((sum, char) => sum + char.charCodeAt(0), 0);
  const numbered = label.endsWith(`#${seed}`) || label.endsWith(`-${seed}`);
  const shape = clsx(
    "shrink-0",
    large ? "size-14 text-lg" : small ? "size-6 text-[0.625rem]" : "size-9 text-xs",
    round ? "rounded-full" : large ? "rounded-2xl" : "rounded-xl",
    className,
  );
  if (src) return <img src={src} alt="" loading="lazy" className={clsx(shape, "object-cover")} />;
  return (
    <span
      aria-hidden
      className={clsx(shape, "tone grid place-items-center font-semibold")}
      style={hueStyle((seed * HUE_STEP + 120) % 360)}
    >
      {numbered && Icon ? <Icon className={clsx(large && "size-6")} /> : initials(label)}
    </span>
  );
}
