import { LockKeyhole } from "lucide-react";
import type { ReactNode } from "react";
import { Outlet, useLocation } from "react-router";
import { Notice } from "@/components/layout/Notice";
import { ButtonLink } from "@/components/ui/Button";
import { allows } from "@/lib/access";
import { toQuery } from "@/lib/http";
import type { Resource } from "@/lib/resource";
import { DemoAccounts } from "./DemoAccounts";
import { useUser } from "./session";

/** The query string that brings someone back to this page after signing in. */
export function useReturnQuery(): string {
  const { pathname, search } = useLocation();
  if (pathname === "/login" || pathname === "/register") return search;
  return pathname === "/" ? "" : toQuery({ next: pathname + search });
}

/** A route whose children are only for people who are signed in. */
export function RequireSignIn() {
  return <RequireAccess grants={["signed_in"]} />;
}

/** A route whose children are only for those who hold one of the grants, and the administrator. */
export function RequireAccess({ grants }: { grants: readonly string[] }) {
  const user = useUser();
  const atHome = useLocation().pathname === "/";
  if (allows(grants, user)) return <Outlet />;
  if (user) {
    return (
      <Notice
        icon={LockKeyhole}
        title="This page is not open to you"
        text="It needs another role. The administrator can change yours."
      >
        {!atHome && <ButtonLink to="/">Go to the home page</ButtonLink>}
      </Notice>
    );
  }
  return (
    <Notice
      icon={LockKeyhole}
      title="Sign in to continue"
      text="You need an account for this page. We will bring you straight back here."
    >
      <SignInLinks />
      {!atHome && <DemoAccounts />}
    </Notice>
  );
}

/** Shows a visitor what an account opens. */
export function SignInInvitation({ inside }: { inside: { resource: Resource; text: string }[] }) {
  return (
    <section className="space-y-4 pt-2">
      <div className="flex flex-wrap items-center gap-3">
        <div className="mr-auto">
          <h2 className="text-xl font-semibold tracking-tight">There is more inside</h2>
          <p className="mt-1 text-muted">An account takes a name, an email and a password.</p>
        </div>
        <SignInLinks />
      </div>
      <ul className="flex flex-wrap gap-4">
        {inside.map(({ resource, text }) => (
          <li key={resource.path} className="card min-w-0 grow basis-80 p-6">
            <span className="grid size-11 place-items-center rounded-xl bg-primary text-on-primary">
              <resource.icon className="size-5" />
            </span>
            <h3 className="mt-4 text-base font-semibold">{resource.title}</h3>
            <p className="mt-1 text-muted">{text}</p>
          </li>
        ))}
      </ul>
    </section>
  );
}

function SignInLinks() {
  const query = useReturnQuery();
  return (
    <>
      <ButtonLink to={`/login${query}`} variant="primary">
        Sign in
      </ButtonLink>
      <ButtonLink to={`/register${query}`}>Create an account</ButtonLink>
    </>
  );
}

/** Tells a visitor of a list that an account would open. */
export function SignInToSee({ resource }: { resource: Resource }) {
  const user = useUser();
  const query = useReturnQuery();
  const opens = resource.readers.some((grant) => grant === "signed_in" || grant === "creator");
  if (user || !opens || resource.creators.length === 0) return null;
  return (
    <section className="card flex items-center gap-3 px-5 py-4">
      <LockKeyhole className="text-accent" />
      <p className="min-w-0 flex-1 text-muted">Sign in to see and add {resource.plural}.</p>
      <ButtonLink small to={`/login${query}`}>
        Sign in
      </ButtonLink>
    </section>
  );
}

/** Stands in for the buttons that a visitor would have with an account. */
export function SignInToAct({ children }: { children: ReactNode }) {
  const query = useReturnQuery();
  if (useUser()) return null;
  return (
    <ButtonLink to={`/login${query}`} variant="primary">
      {children}
    </ButtonLink>
  );
}

/** Keeps part of a public page from visitors. */
export function MembersOnly({ children }: { children: ReactNode }) {
  return useUser() && children;
}
