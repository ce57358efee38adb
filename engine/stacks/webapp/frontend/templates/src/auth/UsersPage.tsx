import { Search, SearchX } from "lucide-react";
import { PageHeader } from "@/components/layout/PageHeader";
import { Pager } from "@/components/list/Pager";
import { ParamInput } from "@/components/list/ParamInput";
import { useListParams } from "@/components/list/useListParams";
import { Avatar } from "@/components/ui/Avatar";
import { Badge } from "@/components/ui/Badge";
import { Select } from "@/components/ui/Select";
import { EmptyState, ErrorState, LoadingRows } from "@/components/ui/States";
import { useRows, useRun } from "@/lib/queries";
import { authApi, ROLES, usersApi } from "./api";

export function UsersPage() {
  const list = useListParams();
  const { data, error, refetch } = useRows(usersApi, { q: list.get("q"), page: list.paging.page });
  const { run } = useRun();
  return (
    <div className="mx-auto max-w-3xl space-y-4">
      <PageHeader title="People and roles" description="A role decides what someone may do." />
      <dl className="card grid gap-x-8 gap-y-3 p-5 empty:hidden sm:grid-cols-2">
        {ROLES.filter((role) => role.description).map((role) => (
          <div key={role.id}>
            <dt className="font-medium">{role.name}</dt>
            <dd className="text-muted">{role.description}</dd>
          </div>
        ))}
      </dl>
      <div role="search" className="relative sm:max-w-xs">
        <Search className="pointer-events-none absolute top-3 left-3 text-muted" />
        <ParamInput
          param="q"
          type="search"
          maxLength={200}
          aria-label="Search people"
          placeholder="Search people…"
          className="control pl-9"
        />
      </div>
      <div className="card">
        {error && <ErrorState error={error} onRetry={refetch} />}
        {!error && !data && <LoadingRows />}
        {data?.items.length === 0 && <EmptyState icon={SearchX} title="No matches" />}
        <ul className="divide-y">
          {data?.items.map((person) => (
            <li key={person.id} className="flex items-center gap-3 px-5 py-3">
              <Avatar row={person} round />
              <span className="flex-1 truncate font-medium">{person.label}</span>
              {person.is_admin ? (
                <Badge>Admin, who may do everything</Badge>
              ) : (
                <Select
                  aria-label={`Role of ${person.label}`}
                  className="w-2/5 max-w-52"
                  value={person.role ?? ""}
                  onChange={({ target: { value } }) =>
                    run(() => authApi.changeRole(person.id, value), "Role changed")
                  }
                >
                  {!person.role && <option value="">No role</option>}
                  {ROLES.map((role) => (
                    <option key={role.id} value={role.id}>
                      {role.name}
                    </option>
                  ))}
                </Select>
              )}
            </li>
          ))}
        </ul>
        {data && data.total > 0 && <Pager data={data} onPage={(page) => list.set("page", page)} />}
      </div>
    </div>
  );
}
