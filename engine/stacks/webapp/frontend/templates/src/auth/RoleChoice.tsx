import type { UseFormReturn } from "react-hook-form";
import { type Registration, ROLES } from "./api";

const OPEN = ROLES.filter((role) => role.open);

export function RoleChoice({ form }: { form: UseFormReturn<Registration> }) {
  if (OPEN.length < 2) return null;
  return (
    <fieldset className="min-w-0 space-y-2">
      <legend className="font-medium">Role</legend>
      {OPEN.map((role, index) => (
        <label
          key={role.id}
          className="control flex cursor-pointer gap-3 py-2.5 has-checked:border-accent has-checked:bg-tint"
        >
          <input
            type="radio"
            value={role.id}
            defaultChecked={index === 0}
            className="mt-0.5 size-4 shrink-0 accent-accent"
            {...form.register("role")}
          />
          <span className="min-w-0">
            <span className="block font-medium">{role.name}</span>
            <span className="block text-xs text-muted">{role.description}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
