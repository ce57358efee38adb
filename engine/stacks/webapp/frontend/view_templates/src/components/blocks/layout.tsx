import clsx from "clsx";
import { ArrowRight } from "lucide-react";
import { type ReactNode, useId } from "react";
import { Link } from "react-router";
import { useDocumentTitle } from "@/lib/hooks";
import { PageHeader } from "../layout/PageHeader";

interface PageProps {
  title: string;
  children: ReactNode;
}

/** A page under its title. */
export function PlainPage({ title, children }: PageProps) {
  return (
    <>
      <PageHeader title={title} />
      <div className="flex flex-col gap-5 [&>section:not(:first-child)]:mt-3">
        {children}
        <p className="card hidden p-10 text-center text-muted only:block">
          There is nothing here for your account.
        </p>
      </div>
    </>
  );
}

/** A page whose heading is in its hero. */
export function LandingPage({ title, children }: PageProps) {
  useDocumentTitle(title);
  return (
    <div data-landing className="flex flex-col gap-12 pb-10 sm:gap-16">
      {children}
    </div>
  );
}

export function BlockTitle({ id, children }: { id?: string; children: ReactNode }) {
  return (
    <h2
      id={id}
      className="min-w-0 text-lg font-semibold tracking-tight in-data-landing:text-2xl sm:in-data-landing:text-3xl"
    >
      {children}
    </h2>
  );
}

interface RowsBlockProps {
  /** The page's heading says it already, so only screen readers get the title. */
  alone?: boolean;
  title?: string;
  /** The whole list, of which this shows a part. */
  all?: string;
  children: ReactNode;
}

export function RowsBlock({ title, alone, all, children }: RowsBlockProps) {
  const id = useId();
  return (
    <section aria-labelledby={title && id}>
      {title && alone && (
        <h2 id={id} className="sr-only">
          {title}
        </h2>
      )}
      <div className="mb-3 flex items-baseline gap-4 empty:hidden in-data-landing:mb-6">
        {title && !alone && <BlockTitle id={id}>{title}</BlockTitle>}
        {all && (
          <Link to={all} className="link ml-auto flex shrink-0 items-center gap-1 py-1">
            View all <ArrowRight />
          </Link>
        )}
      </div>
      {children}
    </section>
  );
}

const GRIDS = {
  figures:
    "grid-cols-2 gap-3 sm:gap-5 md:grid-cols-[repeat(auto-fit,minmax(12rem,1fr))] max-md:*:odd:last:col-span-2 md:*:only:max-w-sm",
  charts: "grid-cols-1 gap-5 md:grid-cols-2 md:*:odd:last:col-span-2",
  pair: "grid-cols-1 items-start gap-8 lg:auto-cols-fr lg:grid-flow-col lg:grid-cols-none lg:gap-14",
};

export function BlockGrid({ of, children }: { of: keyof typeof GRIDS; children: ReactNode }) {
  return <div className={clsx("grid empty:hidden", GRIDS[of])}>{children}</div>;
}
