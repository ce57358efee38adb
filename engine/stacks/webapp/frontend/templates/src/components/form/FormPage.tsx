import { CircleCheck } from "lucide-react";
import { type ComponentType, useState } from "react";
import { useLocation, useNavigate, useSearchParams } from "react-router";
import { useAllowed, useCanRead } from "@/lib/access";
import type { BaseRow, Resource } from "@/lib/resource";
import { Notice } from "../layout/Notice";
import { PageHeader } from "../layout/PageHeader";
import { ButtonLink } from "../ui/Button";
import type { FormProps } from "./FormView";

interface FormPageProps<Row extends BaseRow> {
  resource: Resource<Row>;
  form: ComponentType<FormProps<Row>>;
  row?: Row;
}

/** A new row starts from the address, as in `?company_id=3`. */
export function FormPage<Row extends BaseRow>({ resource, form: Form, row }: FormPageProps<Row>) {
  const navigate = useNavigate();
  const [search] = useSearchParams();
  const openedDirectly = useLocation().key === "default";
  const [sent, setSent] = useState(false);
  const readsSome = useCanRead(resource);
  const readsOwn = useAllowed(resource.readers.filter((grant) => !grant.startsWith("via:")));
  const list = readsSome ? resource : { path: "/", title: "Home" };
  const back = row ? { path: `${resource.path}/${row.id}`, title: row.label } : list;

  async function show(saved: Row) {
    // An author may be unable to read the new row, and is then taken to the list.
    const path = readsOwn || saved.can_edit ? `${resource.path}/${saved.id}` : list.path;
    if (readsSome) await navigate(row ? back.path : path, { replace: true });
    else setSent(true);
  }

  if (sent) {
    return (
      <div role="status">
        <Notice icon={CircleCheck} title="Thank you" text={`We have your ${resource.singular}.`}>
          <ButtonLink to="/">Go to the home page</ButtonLink>
        </Notice>
      </div>
    );
  }
  return (
    <div className="mx-auto max-w-3xl">
      <PageHeader title={`${row ? "Edit" : "New"} ${resource.singular}`} back={back} />
      <div className="card p-5 sm:p-7">
        <Form
          id="field"
          row={row}
          presets={Object.fromEntries(search)}
          hide={[]}
          onSaved={show}
          onCancel={() => (openedDirectly ? navigate(back.path) : navigate(-1))}
        />
      </div>
    </div>
  );
}
