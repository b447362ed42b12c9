// Shared schema fragments. The generated documents inline them instead of naming them.
import Type from "typebox";

export const NO_ADDITIONAL_PROPERTIES = { additionalProperties: false } as const;
export const StringArray = Type.Array(Type.String());
