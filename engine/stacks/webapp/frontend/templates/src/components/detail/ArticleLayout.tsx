import { useDocumentTitle } from "@/lib/hooks";
import { BackLink } from "../layout/PageHeader";
import { byline, type LayoutProps, OwnerButtons } from "./parts";

/** One column, for reading. */
export function ArticleLayout(props: LayoutProps) {
  const { resource, row, picture, actions, facts, prose, children } = props;
  useDocumentTitle(row.label);
  return (
    <div className="mx-auto max-w-3xl space-y-6">
      <div className="flex items-center gap-2">
        <BackLink {...resource} />
        <span className="flex-1" />
        <OwnerButtons {...props} />
      </div>
      <div className="card overflow-hidden">
        {picture && <img src={picture} alt="" className="aspect-5/2 w-full object-cover" />}
        <div className="space-y-6 p-6 sm:p-10">
          <div>
            <h1 className="text-3xl font-bold tracking-tight text-balance sm:text-4xl">
              {row.label}
            </h1>
            <p className="mt-3 text-muted">{byline(props)}</p>
          </div>
          {facts && (
            <dl className="flex flex-wrap gap-x-10 gap-y-3 border-y py-3 empty:hidden">{facts}</dl>
          )}
          <dl className="space-y-6 [&_dd]:text-[1.0625rem] [&>:only-child>dt]:sr-only">{prose}</dl>
          <div className="flex flex-wrap gap-2 empty:hidden">{actions}</div>
        </div>
      </div>
      {children}
    </div>
  );
}
