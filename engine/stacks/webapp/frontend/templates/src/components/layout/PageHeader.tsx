import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { useDocumentTitle } from "@/lib/hooks";

interface PageHeaderProps {
  title: string;
  description?: ReactNode;
  back?: { path: string; title: string };
  avatar?: ReactNode;
  /** The page's actions. */
  children?: ReactNode;
}

export function PageHeader({ title, description, back, avatar, children }: PageHeaderProps) {
  useDocumentTitle(title);
  return (
    <div className="mb-6">
      {back && (
        <div className="mb-4">
          <BackLink {...back} />
        </div>
      )}
      <div className="flex flex-wrap items-center justify-between gap-4">
        <div className="flex min-w-0 items-center gap-4">
          {avatar}
          <div className="min-w-0">
            <h1 className="text-2xl font-bold tracking-tight sm:text-3xl">{title}</h1>
            {description && <p className="mt-1 max-w-2xl text-muted">{description}</p>}
          </div>
        </div>
        {children && <div className="flex max-w-full flex-wrap gap-2">{children}</div>}
      </div>
    </div>
  );
}

export function BackLink({ path, title }: { path: string; title: string }) {
  return (
    <Link
      to={path}
      className="inline-flex max-w-full min-w-0 items-center gap-1.5 rounded font-medium text-muted hover:text-ink"
    >
      <ArrowLeft />
      <span className="truncate">{title}</span>
    </Link>
  );
}
