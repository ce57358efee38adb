import clsx from "clsx";
import { LoaderCircle } from "lucide-react";
import type { ComponentProps } from "react";
import { Link, type LinkProps } from "react-router";

const VARIANTS = {
  primary: "border-ink/10 bg-primary text-on-primary shadow-xs hover:bg-primary-hover",
  secondary: "border-line-strong bg-surface text-ink shadow-xs hover:bg-subtle",
  ghost: "border-transparent text-muted hover:bg-subtle hover:text-ink",
  danger: "border-transparent bg-red-600 text-white shadow-xs hover:bg-red-700",
};

interface Look {
  variant?: keyof typeof VARIANTS;
  small?: boolean;
  large?: boolean;
  className?: string;
}

function classes({ variant = "secondary", small, large, className }: Look) {
  return clsx(
    "inline-flex max-w-full items-center justify-center gap-2 rounded-(--radius-button) border font-medium",
    "transition-colors disabled:pointer-events-none disabled:opacity-50",
    small ? "min-h-9 px-3" : large ? "min-h-12 px-6 text-base" : "min-h-10 px-4",
    VARIANTS[variant],
    className,
  );
}

type ButtonProps = ComponentProps<"button"> & Look & { busy?: boolean };

export function Button(all: ButtonProps) {
  const { variant, small, large, className, busy, disabled, children, ...props } = all;
  return (
    <button
      type="button"
      disabled={busy || disabled}
      className={classes({ variant, small, large, className })}
      {...props}
    >
      {busy && <LoaderCircle className="animate-spin" />}
      {children}
    </button>
  );
}

export function ButtonLink({ variant, small, large, className, ...props }: LinkProps & Look) {
  return <Link className={classes({ variant, small, large, className })} {...props} />;
}
