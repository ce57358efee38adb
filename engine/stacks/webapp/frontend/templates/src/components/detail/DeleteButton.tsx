import { useMutation, useQueryClient } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { toast } from "sonner";
import { capitalize } from "@/lib/format";
import { useRefresh } from "@/lib/queries";
import type { Resource, RowRef } from "@/lib/resource";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { ErrorNote } from "../ui/States";

interface DeleteButtonProps {
  resource: Resource;
  row: RowRef;
  /** An icon alone. */
  small?: boolean;
  /** The page outlives the row. Otherwise the list follows. */
  stay?: boolean;
}

export function DeleteButton({ resource, row, small, stay }: DeleteButtonProps) {
  const [open, setOpen] = useState(false);
  const navigate = useNavigate();
  const cache = useQueryClient();
  const refresh = useRefresh();
  const removal = useMutation({
    mutationFn: () => resource.remove(row.id),
    onSuccess: () => {
      toast.success(`${capitalize(resource.singular)} deleted`);
      if (stay) return refresh().then(close);
      // Not this page's own queries: asking again for the deleted row could only fail.
      cache.removeQueries({ type: "inactive" });
      return navigate(resource.path, { replace: true });
    },
  });

  function close(): void {
    setOpen(false);
    removal.reset();
  }

  return (
    <>
      <Button small={small} variant={small ? "ghost" : "secondary"} onClick={() => setOpen(true)}>
        <Trash2 /> <span className={small ? "sr-only" : undefined}>Delete</span>
      </Button>
      <Dialog
        alert
        open={open}
        onClose={close}
        title={`Delete this ${resource.singular}?`}
        description={`“${row.label}” will be removed for good. This cannot be undone.`}
      >
        {removal.error && <ErrorNote>{removal.error.message}</ErrorNote>}
        <div className="flex justify-end gap-2 pt-3">
          <Button onClick={close}>Cancel</Button>
          <Button variant="danger" busy={removal.isPending} onClick={() => removal.mutate()}>
            Delete
          </Button>
        </div>
      </Dialog>
    </>
  );
}
