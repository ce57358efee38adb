import type { LayoutProps } from "./parts";
import { RecordHeader } from "./RecordLayout";

/** The text and its discussion, with the values in a column beside them. */
export function SplitLayout(props: LayoutProps) {
  const { facts, prose, children } = props;
  return (
    <>
      <RecordHeader {...props} />
      <div className="grid grid-cols-1 items-start gap-6 lg:grid-cols-[minmax(0,1fr)_22rem]">
        <section className="card lg:order-last">
          <h2 className="border-b px-5 py-3.5 text-base font-semibold">Details</h2>
          <dl className="space-y-3 p-5 *:grid *:grid-cols-[2fr_3fr] *:gap-3">{facts}</dl>
        </section>
        <div className="space-y-6">
          {prose && <dl className="card space-y-5 p-5 sm:p-6">{prose}</dl>}
          {children}
        </div>
      </div>
    </>
  );
}
