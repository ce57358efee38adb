import { useDocumentTitle } from "@/lib/hooks";
import { Cover } from "../Cover";
import { BackLink } from "../layout/PageHeader";
import { byline, type LayoutProps, OwnerButtons } from "./parts";

/** A large picture, with what there is to know and to do beside it. */
export function ProductLayout(props: LayoutProps) {
  const { resource, row, picture, price, actions, facts, prose, children } = props;
  useDocumentTitle(row.label);
  return (
    <div className="mx-auto max-w-6xl space-y-6">
      <div className="flex items-center gap-2">
        <BackLink {...resource} />
        <span className="flex-1" />
        <OwnerButtons {...props} />
      </div>
      <div className="grid grid-cols-1 items-start gap-x-12 gap-y-6 pb-4 md:grid-cols-2">
        <div className="card overflow-hidden">
          <Cover
            src={picture ?? null}
            label={row.label}
            icon={resource.icon}
            className="aspect-5/4 w-full"
          />
        </div>
        <div className="space-y-6 md:pt-2">
          <div>
            <h1 className="text-3xl font-bold tracking-tight sm:text-4xl">{row.label}</h1>
            {price ? (
              <p className="mt-3 text-2xl font-semibold text-accent">{price}</p>
            ) : (
              <p className="mt-2 text-muted">{byline(props)}</p>
            )}
          </div>
          {prose && <dl className="space-y-5 [&>:only-child>dt]:sr-only">{prose}</dl>}
          <div className="flex flex-wrap gap-3 *:min-h-12 *:grow *:text-base empty:hidden">
            {actions}
          </div>
          {facts && (
            <dl className="divide-y border-y *:flex *:justify-between *:gap-6 *:py-2.5">{facts}</dl>
          )}
        </div>
      </div>
      {children}
    </div>
  );
}
