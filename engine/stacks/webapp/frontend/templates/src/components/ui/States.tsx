import { CircleAlert, Inbox, type LucideIcon, RotateCw, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./Button";

interface EmptyStateProps {
  icon?: LucideIcon;
  title: string;
  text?: ReactNode;
  /** Makes the title the page's own heading. */
  heading?: "h1" | "h2" | "h3";
  children?: ReactNode;
}

export function EmptyState({ icon: Icon = Inbox, title, text, heading, children }: EmptyStateProps) {
  const Heading = heading ?? "h2";
  return (
    <div className="flex flex-col items-center px-6 py-14 text-center">
      <span className="grid size-14 place-items-center rounded-2xl bg-tint text-accent">
        <Icon className="size-6" />
      </span>
      <Heading className="mt-5 max-w-full text-lg font-semibold tracking-tight">{title}</Heading>
      {text && <p className="mt-1.5 w-full max-w-sm text-balance text-muted">{text}</p>}
      {children && (
        <div className="mt-6 flex w-full max-w-sm flex-wrap justify-center gap-3">{children}</div>
      )}
    </div>
  );
}

interface ErrorStateProps extends Pick<EmptyStateProps, "heading" | "children"> {
  error: Error | null;
  onRetry?: () => void;
}

export function ErrorState({ error, onRetry, heading, children }: ErrorStateProps) {
  return (
    <div role="alert">
      <EmptyState
        icon={TriangleAlert}
        title="That did not load"
        text={error?.message}
        heading={heading}
      >
        {onRetry && (
          <Button onClick={() => onRetry()}>
            <RotateCw /> Try again
          </Button>
        )}
        {children}
      </EmptyState>
    </div>
  );
}

export function LoadingRows({ count = 5 }: { count?: number }) {
  return (
    <div aria-busy="true" className="divide-y">
      <span className="sr-only">Loading</span>
      {Array.from({ length: count }, (_, index) => (
        <div key={index} className="flex items-center gap-3 px-5 py-3 motion-safe:animate-pulse">
          <div className="size-9 rounded-xl bg-line" />
          <div className="h-3 w-1/3 rounded-full bg-line" />
          <div className="ml-auto h-3 w-1/6 rounded-full bg-line" />
        </div>
      ))}
    </div>
  );
}

export function ErrorNote({ children }: { children: ReactNode }) {
  return (
    <p role="alert" className="flex gap-2 rounded-lg border border-danger/40 p-3 text-danger">
      <CircleAlert className="mt-0.5" />
      <span className="min-w-0">{children}</span>
    </p>
  );
}
