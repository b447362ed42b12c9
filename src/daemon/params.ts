// Validates the parameters of a request against the protocol schema.
import type { ErrorObject } from "ajv";
import { validators } from "../../protocol/generated/validators.js";
import type { Params, RequestName } from "../../protocol/methods.ts";
import { ErrorCode, PermdError } from "../../protocol/wire/errors.ts";

/** The depth of the most deeply nested parameter: a field of an item in `decision.updates`. */
const MAX_PARAMS_DEPTH = 4;
/** Lua and PHP send an empty object as `[]`. */
const OBJECT_FIELDS = new Set(["input", "effects"]);

export function isRequestName(method: string): method is RequestName {
  return Object.hasOwn(validators, method);
}

export function validateParams<Name extends RequestName>(method: Name, rawParams: unknown): Params<Name> {
  const validate = validators[method];
  if (validate(rawParams)) return rawParams;
  const params = isEmptyArray(rawParams) ? {} : stripNulls(rawParams ?? {}, MAX_PARAMS_DEPTH);
  if (validate(params)) return params;
  const [field, problem] = describeValidationError(validate.errors?.[0]);
  throw createInvalidParamsError(field, problem);
}

const isEmptyArray = (value: unknown) => Array.isArray(value) && value.length === 0;

/**
 * Many languages send `null` for an omitted field. Nulls in a call's `cwd` and inside `input` are meaningful and are
 * kept.
 */
function stripNulls(value: unknown, remainingDepth: number): unknown {
  if (remainingDepth === 0 || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => stripNulls(item, remainingDepth - 1));
  const fields = Object.entries(value).flatMap(([name, field]): [string, unknown][] => {
    if (field === null && name !== "cwd") return [];
    if (OBJECT_FIELDS.has(name) && isEmptyArray(field)) return [[name, {}]];
    return [[name, name === "input" ? field : stripNulls(field, remainingDepth - 1)]];
  });
  return Object.fromEntries(fields);
}

export function createInvalidParamsError(field: string, problem: string): PermdError {
  return new PermdError(ErrorCode.invalidParams, `Invalid params: "${field}" ${problem}.`, { field });
}

function describeValidationError(error: ErrorObject | undefined): [field: string, problem: string] {
  const path = error?.instancePath.split("/").slice(1) ?? [];
  const formatFieldPath = (...names: string[]) =>
    [...path, ...names].join(".").replace(/\.(\d+)\b/g, "[$1]") || "params";
  switch (error?.keyword) {
    case "required":
      return [formatFieldPath(error.params.missingProperty), "is missing"];
    case "additionalProperties":
      return [formatFieldPath(error.params.additionalProperty.slice(0, 100)), "is not a known parameter"];
    case "enum":
      return [formatFieldPath(), `must be one of: ${error.params.allowedValues.join(", ")}`];
    case "minLength":
      return [formatFieldPath(), "must not be empty"];
    case "pattern":
      return [
        formatFieldPath(),
        error.params.pattern.startsWith("^/") ? "must be an absolute path" : `${error.message}`,
      ];
    default:
      return [formatFieldPath(), error?.message ?? "is invalid"];
  }
}
