import { useQueryClient } from "@tanstack/react-query";
import { LogOut } from "lucide-react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { DetailCard, DetailItem } from "@/components/detail/parts";
import { TextField } from "@/components/form/fields";
import { submitTo } from "@/components/form/submit";
import { PageHeader } from "@/components/layout/PageHeader";
import { Avatar } from "@/components/ui/Avatar";
import { Button } from "@/components/ui/Button";
import { ErrorNote } from "@/components/ui/States";
import { useSignOut } from "./AccountMenu";
import { authApi, roleName } from "./api";
import { ME_KEY, useUser } from "./session";

export function AccountPage() {
  const user = useUser()!;
  const cache = useQueryClient();
  const signOut = useSignOut();
  const form = useForm({ defaultValues: { name: user.name } });
  const { errors, isSubmitting } = form.formState;

  async function save({ name }: { name: string }) {
    cache.setQueryData(ME_KEY, await authApi.rename(name));
    toast.success("Changes saved");
  }

  return (
    <div className="mx-auto max-w-3xl space-y-6">
      <PageHeader
        title="Your account"
        avatar={<Avatar row={{ id: user.id, label: user.name }} large />}
      >
        <Button onClick={signOut}>
          <LogOut /> Sign out
        </Button>
      </PageHeader>
      <DetailCard>
        <DetailItem label="Email" wide>
          {user.email}
        </DetailItem>
        <DetailItem label="Role" wide>
          {user.is_admin ? "Administrator: you can see and change everything." : roleName(user)}
        </DetailItem>
      </DetailCard>
      <form noValidate className="card space-y-4 p-5" onSubmit={submitTo(form, save)}>
        <TextField
          control={form.control}
          name="name"
          label="Name"
          hint="Others see it beside what you add."
          autoComplete="name"
          required
        />
        {errors.root && <ErrorNote>{errors.root.message}</ErrorNote>}
        <Button type="submit" variant="primary" busy={isSubmitting}>
          Save changes
        </Button>
      </form>
    </div>
  );
}
