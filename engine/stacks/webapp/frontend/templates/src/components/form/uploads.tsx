import { FileText, LoaderCircle, Upload, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { FieldValues } from "react-hook-form";
import { upload } from "@/lib/http";
import { FieldFrame, type FieldProps, useField } from "./useField";

const IMAGES = "image/png,image/jpeg,image/gif,image/webp";

export function ImageField<Values extends FieldValues>(props: FieldProps<Values>) {
  return <FileField {...props} image />;
}

export function FileField<Values extends FieldValues>(
  props: FieldProps<Values> & { image?: boolean },
) {
  const { value, setValue, error, attributes } = useField<Values, string>(props, {
    parse: () => null,
  });
  const [sending, setSending] = useState<HTMLFormElement | null>(null);
  const [failure, setFailure] = useState<string>();
  useSubmitAfter(sending, Boolean(failure));

  async function send(input: HTMLInputElement) {
    const file = input.files?.[0];
    if (!file) return;
    setFailure(undefined);
    if (props.image && !IMAGES.split(",").includes(file.type)) {
      return setFailure("Choose a PNG, JPEG, GIF or WebP image.");
    }
    setSending(input.form);
    await upload(file).then(setValue, (problem: Error) => setFailure(problem.message));
    input.value = "";
    setSending(null);
  }

  const Icon = sending ? LoaderCircle : value ? FileText : Upload;
  const name = value && decodeURIComponent(value.split("/").at(-1)!);
  return (
    <FieldFrame {...props} wide error={failure ?? error}>
      <div
        aria-busy={Boolean(sending)}
        className="relative flex items-center gap-4 rounded-lg border border-dashed border-line-strong bg-subtle p-3 outline-accent hover:border-accent has-[input:focus-visible]:outline-2"
      >
        {props.image && value && !sending ? (
          <img src={value} alt="" className="h-20 w-28 rounded-md object-cover" />
        ) : (
          <span className="grid size-11 shrink-0 place-items-center rounded-lg bg-tint text-accent">
            <Icon className={sending ? "size-5 animate-spin" : "size-5"} />
          </span>
        )}
        <div className="min-w-0 flex-1">
          <p className="truncate font-medium">
            {name ?? `Choose ${props.image ? "an image" : "a file"}, or drop one here`}
          </p>
          <p className="text-xs text-muted">
            {props.image ? "PNG, JPEG, GIF or WebP, up to 5 MB" : "Up to 5 MB"}
          </p>
        </div>
        {/* It covers the box unseen, so that clicks and dropped files reach it. */}
        <input
          type="file"
          accept={props.image ? IMAGES : undefined}
          className="absolute inset-0 size-full cursor-pointer opacity-0"
          onChange={({ target }) => send(target)}
          {...attributes}
        />
        {value && (
          <button
            type="button"
            aria-label={`Remove ${name}`}
            className="relative rounded-md p-2 text-muted hover:text-ink"
            onClick={() => setValue(null)}
          >
            <X />
          </button>
        )}
      </div>
    </FieldFrame>
  );
}

/** While `form` is given, holds its submit back, so that the row is not saved without its file. */
function useSubmitAfter(form: HTMLFormElement | null, failed: boolean) {
  const held = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!form) {
      if (!failed) held.current?.requestSubmit();
      held.current = null;
      return;
    }
    function hold(event: Event) {
      event.preventDefault();
      event.stopPropagation();
      held.current = form;
    }
    form.addEventListener("submit", hold);
    return () => form.removeEventListener("submit", hold);
  }, [form, failed]);
}
