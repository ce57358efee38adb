import clsx from "clsx";
import type { CSSProperties, ReactNode } from "react";

const HUES = { red: 22, amber: 75, green: 150, teal: 195, blue: 255, violet: 295, pink: 345 };

export type Tone = keyof typeof HUES;

export interface Choice {
  value: string;
  tone: Tone;
}

/** Goes with the `tone` class. */
export function hueStyle(hue: number) {
  return { "--hue": hue } as CSSProperties;
}

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span
      className={clsx(
        "inline-flex max-w-full items-center gap-1.5 rounded-full px-2.5 py-0.5 text-xs/5 font-medium",
        tone ? "tone" : "bg-subtle text-muted",
      )}
      style={tone && hueStyle(HUES[tone])}
    >
      <span className="size-1.5 shrink-0 rounded-full bg-current opacity-70" />
      <span className="truncate">{children}</span>
    </span>
  );
}
