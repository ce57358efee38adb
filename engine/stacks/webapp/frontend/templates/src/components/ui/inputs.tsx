import clsx from "clsx";
import { type ComponentProps, type ReactNode, useId } from "react";
import { Select as BareSelect } from "./Select";

interface Labelling {
  label?: ReactNode;
  hint?: ReactNode;
  error?: ReactNode;
  /** Of the label and the control together. */
  className?: string;
}

type Option = string | number | { value: string | number; label?: string };

function useLabel({ label, hint, error, className, ...props }: Labelling & { id?: string }) {
  const own = useId();
  const id = props.id ?? own;
  const note = error || hint;
  return {
    attributes: {
      ...props,
      id,
      "aria-invalid": Boolean(error),
      "aria-describedby": note ? `${id}-note` : undefined,
    },
    frame: (control: ReactNode) => (
      <div className={clsx("min-w-0 space-y-1.5", className)}>
        {label && (
          <label htmlFor={id} className="block font-medium">
            {label}
          </label>
        )}
        {control}
        {note && (
          <p
            id={`${id}-note`}
            role={error ? "alert" : undefined}
            className={clsx("text-[0.8125rem]", error ? "text-danger" : "text-muted")}
          >
            {note}
          </p>
        )}
      </div>
    ),
  };
}

export function Input(props: ComponentProps<"input"> & Labelling) {
  const { attributes, frame } = useLabel(props);
  const look = props.type === "range" ? "w-full accent-accent" : "control";
  return frame(<input className={look} {...attributes} />);
}

export function Textarea(props: ComponentProps<"textarea"> & Labelling) {
  const { attributes, frame } = useLabel(props);
  return frame(<textarea rows={4} className="control block py-2" {...attributes} />);
}

type SelectProps = ComponentProps<"select"> & Labelling & { options?: readonly Option[] };

export function Select({ options = [], children, ...props }: SelectProps) {
  const { attributes, frame } = useLabel(props);
  const items = options.map((option) => (typeof option === "object" ? option : { value: option }));
  return frame(
    <BareSelect {...attributes}>
      {children}
      {items.map(({ value, label }) => (
        <option key={value} value={value}>
          {label ?? value}
        </option>
      ))}
    </BareSelect>,
  );
}

type CheckboxProps = ComponentProps<"input"> & Pick<Labelling, "label">;

export function Checkbox({ label, className, ...props }: CheckboxProps) {
  return (
    <label className={clsx("flex cursor-pointer items-center gap-2.5", className)}>
      <input type="checkbox" className="size-4 shrink-0 accent-accent" {...props} />
      {label}
    </label>
  );
}
