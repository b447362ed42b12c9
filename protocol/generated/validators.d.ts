import type { ValidateFunction } from "ajv";
import type { Params, RequestName } from "../methods.js";

export const validators: { [Name in RequestName]: ValidateFunction<Params<Name>> };
