import { LockKeyhole } from "lucide-react";
import type { ReactNode } from "react";
import { Outlet, useLocation } from "react-router";
import { Notice } from "@/components/layout/Notice";
import { ButtonLink } from "@/components/ui/Button";
import { EmptyState } from "@/components/ui/States";
import { toQuery } from "@/lib/http";
import { useUser } from "./session";

/** The query string that brings someone back to this page after signing in. */
export function useReturnQuery(): string {
  const { pathname, search } = useLocation();
  if (pathname === "/login" || pathname === "/register") return search;
  return pathname === "/" ? "" : toQuery({ next: pathname + search });
}

/** A route whose children are only for people who are signed in. */
export function RequireSignIn() {
  const user = useUser();
  if (user) return <Outlet />;
  return (
    <Notice
      icon={LockKeyhole}
      title="Sign in to continue"
      text="You need an account for this page. We will bring you straight back here."
    >
      <SignInLinks />
    </Notice>
  );
}

export function SignInInvitation() {
  return (
    <section className="card">
      <EmptyState
        icon={LockKeyhole}
        title="There is more inside"
        text="Sign in, or create an account with just a name, an email address and a password."
      >
        <SignInLinks />
      </EmptyState>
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

/** Keeps part of a public page from visitors. With `what`, it tells them what they are missing. */
export function MembersOnly({ what, children }: { what?: string; children: ReactNode }) {
  const user = useUser();
  const query = useReturnQuery();
  if (user) return children;
  if (!what) return null;
  return (
    <section className="card flex items-center gap-3 px-5 py-4">
      <LockKeyhole className="text-accent" />
      <p className="min-w-0 flex-1 text-muted">Sign in to see and add {what}.</p>
      <ButtonLink small to={`/login${query}`}>
        Sign in
      </ButtonLink>
    </section>
  );
}
