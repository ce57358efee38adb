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
        <DetailCard>
          {facts}
          {prose}
        </DetailCard>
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
