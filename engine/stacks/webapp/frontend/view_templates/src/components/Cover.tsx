import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { useState } from "react";
import { initials } from "@/lib/format";
import { hueStyle } from "./ui/Badge";

// Yellows are left out, because they turn muddy as they darken.
const HUES = [255, 295, 175, 15, 215, 330, 275];
const WASH = [
  "radial-gradient(at 12% 8%, oklch(0.9 0.09 calc(var(--hue) - 25)), transparent 60%)",
  "radial-gradient(at 92% 95%, oklch(0.68 0.14 calc(var(--hue) + 20)), transparent 65%)",
  "oklch(0.79 0.11 var(--hue))",
].join(",");

interface CoverProps {
  src?: string | null;
  /** What it shows. The same label always gets the same colours. */
  label: string;
  icon?: LucideIcon;
  /** Gives it its size and corners. Without one it is as wide as its parent. */
  className?: string;
}

/** A picture that fills its box, or a coloured stand-in if there is none. */
export function Cover({ src, label, icon: Icon, className = "aspect-4/3 w-full" }: CoverProps) {
  const [broken, setBroken] = useState<string>();
  if (src && src !== broken) {
    return (
      <img
        src={src}
        alt=""
        loading="lazy"
        draggable={false}
        onError={() => setBroken(src)}
        className={clsx("bg-subtle object-cover", className)}
      />
    );
  }
  const seed = [...label].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % 997, 7);
  return (
    <div
      aria-hidden
      className={clsx("grid place-items-center overflow-hidden", className)}
      style={{ ...hueStyle(HUES[seed % HUES.length]), background: WASH }}
    >
      <span className="grid aspect-square w-14 max-w-3/4 place-items-center rounded-2xl bg-white/65 text-lg font-semibold text-[oklch(0.36_0.1_var(--hue))] shadow-lg ring-1 shadow-black/5 ring-white/70">
        {Icon ? <Icon className="size-1/2" strokeWidth={1.6} /> : initials(label)}
      </span>
    </div>
  );
}
