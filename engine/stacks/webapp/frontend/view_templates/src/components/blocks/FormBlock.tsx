import { CircleCheck } from "lucide-react";
import { type ComponentType, useState } from "react";
import { Markdown } from "../Markdown";
import { Button } from "../ui/Button";

interface FormBlockProps {
  title: string;
  text?: string;
  form: ComponentType<{
    label?: string;
    submitLabel?: string;
    quiet?: boolean;
    onSaved?: () => void;
  }>;
}

export function FormBlock({ title, text, form: Form }: FormBlockProps) {
  const [sent, setSent] = useState(false);
  return (
    <div className="card w-full max-w-2xl p-5 in-data-landing:mx-auto sm:p-8">
      <h2 className="text-xl font-semibold tracking-tight">{title}</h2>
      {text && <Markdown text={text} className="mt-2 text-muted" />}
      {sent ? (
        <div className="flex flex-col items-center gap-4 py-10 text-center">
          <span className="grid size-14 place-items-center rounded-full bg-tint text-accent">
            <CircleCheck className="size-7" />
          </span>
          <p role="status" className="text-lg font-medium">
            Thank you. We have received it.
          </p>
          <Button autoFocus onClick={() => setSent(false)}>
            Send another
          </Button>
        </div>
      ) : (
        <div className="mt-6">
          <Form quiet label={title} submitLabel="Submit" onSaved={() => setSent(true)} />
        </div>
      )}
    </div>
  );
}
