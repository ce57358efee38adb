import clsx from "clsx";
import type { LucideIcon } from "lucide-react";
import { useState } from "react";
import { initials } from "@/lib/format";

interface CoverProps {
  src?: string | null;
  /** What it shows. The same label always gets the same shading. */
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
      className={clsx("grid place-items-center overflow-hidden bg-primary", className)}
      style={{ backgroundImage: `linear-gradient(${seed % 360}deg, #fffb, #fff4)` }}
    >
      <span className="grid aspect-square w-14 max-w-3/4 place-items-center rounded-2xl bg-white/65 text-lg font-semibold text-black/70 shadow-lg ring-1 shadow-black/5 ring-white/70">
        {Icon ? <Icon className="size-1/2" strokeWidth={1.6} /> : initials(label)}
      </span>
    </div>
  );
}
