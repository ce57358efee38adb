import clsx from "clsx";
import type { CSSProperties, ReactNode } from "react";

export const HUES = {
  red: 22,
  amber: 75,
  green: 150,
  teal: 195,
  blue: 255,
  violet: 295,
  pink: 345,
};

export type Tone = keyof typeof HUES;

export interface Choice {
  value: string;
  tone: Tone;
}

/** Goes with the `tone` class. */
export function hueStyle(hue: number) {
  return { "--hue": hue } as CSSProperties;
}

interface BadgeProps {
  /** Any other word, or none, gives grey. */
  tone?: Tone | (string & {}) | null;
  className?: string;
  children?: ReactNode;
}

export function Badge({ tone, className, children }: BadgeProps) {
  const hue: number | undefined = HUES[tone as Tone];
  return (
    <span
      className={clsx(
        "inline-flex max-w-full items-center gap-1.5 rounded-full px-2.5 py-0.5 font-sans text-xs/5 font-medium",
        hue ? "tone" : "bg-subtle text-muted ring-1 ring-line ring-inset",
        className,
      )}
      style={hue ? hueStyle(hue) : undefined}
    >
      <span className="size-1.5 shrink-0 rounded-full bg-current opacity-70" />
      <span className="truncate">{children}</span>
    </span>
  );
}
