import type { Params } from "@/lib/http";
import type { Resource } from "@/lib/resource";
import { Dialog } from "../ui/Dialog";
import type { RowForm } from "./rows";

interface AddDialogProps {
  resource: Pick<Resource, "singular">;
  form: RowForm;
  presets: Params;
  onClose: () => void;
}

export function AddDialog({ resource, form: Form, presets, onClose }: AddDialogProps) {
  return (
    <Dialog open wide title={`New ${resource.singular}`} onClose={onClose}>
      <Form presets={presets} onSaved={onClose} onCancel={onClose} />
    </Dialog>
  );
}
