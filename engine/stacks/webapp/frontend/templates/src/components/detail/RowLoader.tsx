import { skipToken, useQuery } from "@tanstack/react-query";
import { Lock, SearchX } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { useParams } from "react-router";
import { capitalize } from "@/lib/format";
import { parseId } from "@/lib/hooks";
import { ApiError } from "@/lib/http";
import { rowKey } from "@/lib/queries";
import type { BaseRow, Resource } from "@/lib/resource";
import { Notice } from "../layout/Notice";
import { PageHeader } from "../layout/PageHeader";
import { ButtonLink } from "../ui/Button";
import { ErrorState, LoadingRows } from "../ui/States";

export interface RowLoaderProps<Row extends BaseRow> {
  resource: Resource<Row>;
  /** Turns away whoever may not change the row. */
  editing?: boolean;
  children: (row: Row) => ReactNode;
}

/** Loads the row that the address names, and covers every case in which there is none. */
export function RowLoader<Row extends BaseRow>({
  resource,
  editing,
  children,
}: RowLoaderProps<Row>) {
  const id = parseId(useParams().id);
  const { data, error, refetch } = useQuery({
    queryKey: rowKey(resource, id),
    queryFn: id === null ? skipToken : () => resource.get(id),
    refetchOnWindowFocus: !editing,
  });
  const noun = capitalize(resource.singular);

  if (id === null || (error instanceof ApiError && error.status === 404)) {
    return (
      <Notice
        icon={SearchX}
        title={`${noun} not found`}
        text="It may have been deleted, or it may not be yours to see."
      >
        <ButtonLink to={resource.path}>Back to {resource.plural}</ButtonLink>
      </Notice>
    );
  }
  if (!data) {
    return (
      <>
        <PageHeader title={noun} back={resource} />
        <div className="card">
          {error ? <ErrorState error={error} onRetry={refetch} /> : <LoadingRows count={4} />}
        </div>
      </>
    );
  }
  if (editing && !data.can_edit) {
    return (
      <Notice
        icon={Lock}
        title={`You cannot edit this ${resource.singular}`}
        text={resource.editNote ?? "Your account is not allowed to change it."}
      >
        <ButtonLink to={`${resource.path}/${id}`}>View it instead</ButtonLink>
      </Notice>
    );
  }
  return <Fragment key={id}>{children(data)}</Fragment>;
}
