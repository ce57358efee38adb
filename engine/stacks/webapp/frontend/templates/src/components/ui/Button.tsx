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
  className?: string;
}

function classes({ variant = "secondary", small, className }: Look) {
  return clsx(
    "inline-flex max-w-full items-center justify-center gap-2 rounded-lg border font-medium",
    "transition-colors disabled:pointer-events-none disabled:opacity-50",
    small ? "min-h-9 px-2.5" : "min-h-10 px-4",
    VARIANTS[variant],
    className,
  );
}

type ButtonProps = ComponentProps<"button"> & Look & { busy?: boolean };

export function Button({ variant, small, className, busy, children, ...props }: ButtonProps) {
  return (
    <button
      type="button"
      disabled={busy}
      className={classes({ variant, small, className })}
      {...props}
    >
      {busy && <LoaderCircle className="animate-spin" />}
      {children}
    </button>
  );
}

export function ButtonLink({ variant, small, className, ...props }: LinkProps & Look) {
  return <Link className={classes({ variant, small, className })} {...props} />;
}
