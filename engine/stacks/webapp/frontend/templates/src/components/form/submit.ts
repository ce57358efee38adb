import type { FieldValues, Path, UseFormReturn } from "react-hook-form";
import { ApiError } from "@/lib/http";

/** A submit handler that shows each of the server's objections at the field it is about. */
export function submitTo<Values extends FieldValues>(
  form: UseFormReturn<Values>,
  action: (values: Values) => Promise<unknown>,
) {
  return form.handleSubmit(async (values, event) => {
    try {
      await action(values);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const controls = (event?.target as HTMLFormElement).elements;
      const problems = [...error.fields].filter(([name]) => controls.namedItem(name));
      problems.forEach(([name, message], index) =>
        form.setError(name as Path<Values>, { message }, { shouldFocus: index === 0 }),
      );
      if (problems.length === 0) form.setError("root", { message: error.message });
    }
  });
}
