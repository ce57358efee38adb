import { ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { type FieldValues, useForm, type UseFormReturn } from "react-hook-form";
import { Link, Navigate, useSearchParams } from "react-router";
import { toast } from "sonner";
import { EmailField, InputField, TextField } from "@/components/form/fields";
import { submitTo } from "@/components/form/submit";
import { Button } from "@/components/ui/Button";
import { ErrorNote } from "@/components/ui/States";
import { APP_TITLE } from "@/config";
import { useDocumentTitle } from "@/lib/hooks";
import { authApi, type Credentials, type Registration, type User } from "./api";
import { DemoAccounts } from "./DemoAccounts";
import { useReturnQuery } from "./guards";
import { RoleChoice } from "./RoleChoice";
import { useUser } from "./session";

const MIN_PASSWORD = 8;

export function LoginPage() {
  const form = useForm<Credentials>();
  const { control } = form;
  return (
    <AuthCard
      title="Sign in"
      text={`Welcome back to ${APP_TITLE}.`}
      form={form}
      action={authApi.signIn}
      other={{ question: "New here?", path: "/register", title: "Create an account" }}
    >
      <EmailField control={control} name="email" label="Email" autoComplete="username" required />
      <InputField
        control={control}
        name="password"
        label="Password"
        input={{ type: "password", autoComplete: "current-password" }}
        toValue={String}
        required
      />
    </AuthCard>
  );
}

export function RegisterPage() {
  const form = useForm<Registration>();
  const { control } = form;
  const rule = `Use at least ${MIN_PASSWORD} characters.`;
  return (
    <AuthCard
      title="Create an account"
      text={`Get started with ${APP_TITLE}.`}
      form={form}
      action={authApi.register}
      other={{ question: "Already have an account?", path: "/login", title: "Sign in" }}
    >
      <TextField control={control} name="name" label="Name" autoComplete="name" required />
      <EmailField control={control} name="email" label="Email" autoComplete="username" required />
      <InputField
        control={control}
        name="password"
        label="Password"
        hint={rule}
        input={{ type: "password", autoComplete: "new-password" }}
        toValue={String}
        check={(password: string) => (password.length < MIN_PASSWORD ? rule : undefined)}
        required
      />
      <RoleChoice form={form} />
      <p className="flex gap-2.5 rounded-lg bg-tint p-3 text-[0.8125rem]">
        <ShieldCheck className="mt-0.5 text-accent" />
        Only the very first account becomes this app’s admin, who can see and change everything.
      </p>
    </AuthCard>
  );
}

interface AuthCardProps<Values extends FieldValues> {
  title: string;
  text: string;
  form: UseFormReturn<Values>;
  action: (values: Values) => Promise<User>;
  other: { question: string; path: string; title: string };
  children: ReactNode;
}

function AuthCard<Values extends FieldValues>(props: AuthCardProps<Values>) {
  const { title, text, form, action, other, children } = props;
  const user = useUser();
  const query = useReturnQuery();
  const [search] = useSearchParams();
  const { errors, isSubmitting } = form.formState;
  useDocumentTitle(title);

  async function enter(values: Values) {
    const { name } = await action(values);
    toast.success(`Welcome, ${name}`);
  }

  if (user) return <Navigate to={ownPath(search.get("next"))} replace />;
  return (
    <div className="mx-auto max-w-md sm:mt-[3vh]">
      <form
        noValidate
        className="card space-y-5 p-6 shadow-sm sm:p-9"
        onSubmit={submitTo(form, enter)}
      >
        <div>
          <h1 className="text-2xl font-bold tracking-tight">{title}</h1>
          <p className="mt-1 text-muted">{text}</p>
        </div>
        {children}
        {errors.root && <ErrorNote>{errors.root.message}</ErrorNote>}
        <Button type="submit" variant="primary" busy={isSubmitting} className="w-full">
          {title}
        </Button>
        {other.path === "/register" && <DemoAccounts />}
      </form>
      <p className="mt-5 text-center text-muted">
        {other.question}{" "}
        <Link to={other.path + query} className="link">
          {other.title}
        </Link>
      </p>
    </div>
  );
}

/** Only a page of this app may follow sign-in, whatever the address asks for. */
function ownPath(next: string | null): string {
  return next && /^\/[\w-][^\s\\]*$/.test(next) ? next : "/";
}
