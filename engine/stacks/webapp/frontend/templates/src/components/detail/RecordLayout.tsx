import { PageHeader } from "../layout/PageHeader";
import { Avatar } from "../ui/Avatar";
import { DetailCard, history, type LayoutProps, OwnerButtons } from "./parts";

/** One card of values, and the whole width for what belongs to the row. */
export function RecordLayout(props: LayoutProps) {
  const { facts, prose, children } = props;
  return (
    <>
      <RecordHeader {...props} />
      <div className="space-y-6">
        {facts && prose ? (
          <section className="card grid grid-cols-1 lg:grid-cols-2">
            <h2 className="sr-only">Details</h2>
            <dl className="space-y-5 p-5 max-lg:border-b sm:p-6 lg:border-r">{prose}</dl>
            <dl className="grid grid-cols-2 content-start gap-x-6 gap-y-4 p-5 sm:grid-cols-3 sm:p-6">
              {facts}
            </dl>
          </section>
        ) : (
          <DetailCard>{facts || prose}</DetailCard>
        )}
        {children}
      </div>
    </>
  );
}

export function RecordHeader(props: LayoutProps) {
  const { resource, row, actions } = props;
  return (
    <PageHeader
      title={row.label}
      description={history(props)}
      back={resource}
      avatar={<Avatar row={row} icon={resource.icon} large className="max-sm:hidden" />}
    >
      <OwnerButtons {...props} />
      {actions}
    </PageHeader>
  );
}
