/** The message shown to the user when an agent requests more access than the call's input describes. */
export const SANDBOX_ESCALATION_MESSAGE = "It would run outside the agent's sandbox, which only a person can allow.";
