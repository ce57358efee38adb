import * as Dialog from "@radix-ui/react-dialog";
import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useNavigate } from "react-router";
import { toast } from "sonner";
import { capitalize } from "@/lib/format";
import type { Resource, RowRef } from "@/lib/resource";
import { Button } from "../ui/Button";
import { ErrorNote } from "../ui/States";

export function DeleteButton({ resource, row }: { resource: Resource; row: RowRef }) {
  const navigate = useNavigate();
  const cache = useQueryClient();
  const removal = useMutation({
    mutationFn: () => resource.remove(row.id),
    onSuccess: () => {
      // Not this page's own queries: asking again for the deleted row could only fail.
      cache.removeQueries({ type: "inactive" });
      toast.success(`${capitalize(resource.singular)} deleted`);
      return navigate(resource.path, { replace: true });
    },
  });

  return (
    <Dialog.Root onOpenChange={() => removal.reset()}>
      <Dialog.Trigger asChild>
        <Button>
          <Trash2 /> Delete
        </Button>
      </Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 animate-appear bg-black/50" />
        <Dialog.Content
          role="alertdialog"
          className="card fixed top-1/2 left-1/2 z-50 w-[calc(100%-2rem)] max-w-md -translate-1/2 animate-appear space-y-3 p-6 shadow-xl"
        >
          <Dialog.Title className="text-lg font-semibold">
            Delete this {resource.singular}?
          </Dialog.Title>
          <Dialog.Description className="text-muted">
            “{row.label}” will be removed for good. This cannot be undone.
          </Dialog.Description>
          {removal.error && <ErrorNote>{removal.error.message}</ErrorNote>}
          <div className="flex justify-end gap-2 pt-3">
            <Dialog.Close asChild>
              <Button>Cancel</Button>
            </Dialog.Close>
            <Button variant="danger" busy={removal.isPending} onClick={() => removal.mutate()}>
              Delete
            </Button>
          </div>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
