import { Compass, TriangleAlert } from "lucide-react";
import { Notice } from "@/components/layout/Notice";
import { ButtonLink } from "@/components/ui/Button";

export function NotFoundPage() {
  return (
    <Notice icon={Compass} title="Page not found" text="There is nothing at this address.">
      <ButtonLink to="/" variant="primary">
        Go to the home page
      </ButtonLink>
    </Notice>
  );
}

export function CrashNotice() {
  return (
    <div role="alert">
      <Notice icon={TriangleAlert} title="Something went wrong" text="This page could not be shown.">
        <ButtonLink to="/" reloadDocument variant="primary">
          Go to the home page
        </ButtonLink>
      </Notice>
    </div>
  );
}

export function CrashPage() {
  return (
    <main className="p-4">
      <CrashNotice />
    </main>
  );
}
