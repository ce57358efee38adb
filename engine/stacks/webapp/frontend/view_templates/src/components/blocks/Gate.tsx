import { LockKeyhole } from "lucide-react";
import type { ReactNode } from "react";
import { useReturnQuery } from "@/auth/guards";
import { useAllowed, useViewerId } from "@/lib/access";
import { ButtonLink } from "../ui/Button";

interface GateProps {
  grants: string[];
  /** What visitors are told instead. Without it, they see nothing. */
  invitation?: string;
  children: ReactNode;
}

/** Shows part of a page only to those whom the server would answer. */
export function Gate({ grants, invitation, children }: GateProps) {
  const allowed = useAllowed(grants);
  const visitor = useViewerId() === null;
  const query = useReturnQuery();
  if (allowed) return children;
  if (!visitor || !invitation) return null;
  return (
    <div className="card col-span-full flex flex-wrap items-center gap-4 p-5">
      <span className="grid size-10 place-items-center rounded-xl bg-tint text-accent">
        <LockKeyhole />
      </span>
      <p className="min-w-0 flex-1 basis-40 text-base font-medium">{invitation}</p>
      <ButtonLink variant="primary" to={`/login${query}`}>
        Sign in
      </ButtonLink>
    </div>
  );
}
