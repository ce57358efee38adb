import type { ComponentProps } from "react";
import { useDocumentTitle } from "@/lib/hooks";
import { EmptyState } from "../ui/States";

/** A whole page that says one thing. */
export function Notice(props: ComponentProps<typeof EmptyState>) {
  useDocumentTitle(props.title);
  return (
    <div className="card mx-auto max-w-xl sm:mt-[12vh]">
      <EmptyState heading="h1" {...props} />
    </div>
  );
}
